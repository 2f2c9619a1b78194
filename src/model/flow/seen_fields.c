#include "model/flow/seen_fields.h"

#include "model/flow/field_records.h"

uint64_t seen_field_key(const Transaction *transaction, const Field *field, uint64_t stamp) {
    if (field->part != PART_QUERY && !field->name.ptr)
        return 0;
    uint64_t parts[] = {span_hash(*field->bytes),
                        span_hash(field->name),
                        records_hash(transaction, field),
                        stamp,
                        field->role,
                        field->part};
    uint64_t key = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        key = key * 31 + parts[i];
    return key;
}
