#include "analyse/schema/numbers.h"

HiddenNumbers hidden_numbers_of(const Transaction *transaction, const Field *body) {
    g_autoptr(GString) where = NULL;
    HiddenNumbers hidden = {0};
    Redaction *record = NULL;
    for (size_t count = field_records(transaction, body, &record); count--; record++) {
        if (!span_starts_with(record->spelling, SPAN("json-number")))
            continue;
        if (!where)
            field_append_where(where = g_string_new(NULL), body);
        if (!span_equal(record->where, span_of_buffer(where)))
            continue;
        if (!hidden.by_offset)
            hidden.by_offset = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(hidden.by_offset, GSIZE_TO_POINTER(record->offset), record);
    }
    return hidden;
}

Span hidden_number_at(const HiddenNumbers *hidden, size_t offset) {
    const Redaction *record =
        hidden->by_offset ? g_hash_table_lookup(hidden->by_offset, GSIZE_TO_POINTER(offset)) : NULL;
    return record ? record->placeholder : SPAN_ABSENT;
}

void hidden_numbers_clear(HiddenNumbers *hidden) {
    g_clear_pointer(&hidden->by_offset, g_hash_table_unref);
}
