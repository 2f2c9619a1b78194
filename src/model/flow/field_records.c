#include "model/flow/field_records.h"

// As field_append_where writes them, for the fields of a request and its response.
static Span usual_wheres[ROLE_RESPONSE + 1][PART_DETAIL + 1];

__attribute__((constructor)) static void write_usual_wheres(void) {
    static Arena texts;
    g_autoptr(GString) where = g_string_new(NULL);
    for (Role role = 0; role <= ROLE_RESPONSE; role++) {
        for (Part part = 0; part <= PART_DETAIL; part++) {
            field_append_where(g_string_truncate(where, 0), &(Field){role, .part = part});
            usual_wheres[role][part] = arena_copy(&texts, span_of_buffer(where));
        }
    }
}

__attribute__((noinline)) static bool numbered_field_is_at(const Field *field, Span where) {
    g_autoptr(GString) own = g_string_new(NULL);
    field_append_where(own, field);
    return span_equal(where, span_of_buffer(own));
}

bool record_is_in_field(const Redaction *record, const Field *field) {
    bool is_usual = field->role <= ROLE_RESPONSE && !field->index;
    return (is_usual ? span_equal_short(record->where, usual_wheres[field->role][field->part])
                     : numbered_field_is_at(field, record->where)) &&
           record->placeholder.len && record->offset <= field->bytes->len &&
           record->length <= field->bytes->len - record->offset;
}

uint64_t records_hash(const Transaction *transaction, const Field *field) {
    uint64_t hash = 0;
    RecordCursor cursor = records_of_field(transaction, field);
    for (const Redaction *record; (record = records_next(&cursor));) {
        uint64_t parts[] = {hash, record->offset, record->length, span_hash(record->placeholder)};
        hash = span_hash((Span){(const char *)parts, sizeof parts});
    }
    return hash;
}
