#include "analyse/schema/numbers.h"

HiddenNumbers hidden_numbers_of(const Transaction *transaction, Role role) {
    Span where = role == ROLE_REQUEST ? SPAN("request.body") : SPAN("response.body");
    HiddenNumbers hidden = {0};
    for (size_t i = 0; i < transaction->redaction_count; i++) {
        Redaction *record = &transaction->redactions[i];
        if (!span_starts_with(record->spelling, SPAN("json-number")) ||
            !span_equal(record->where, where))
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
