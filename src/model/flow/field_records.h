// The redaction records of one field.
#pragma once

#include "decode/values/field.h"

// Set by records_of_field.
typedef struct {
    const Field *field;
    const Redaction *next;
    size_t left;
} RecordCursor;

static inline RecordCursor records_of_field(const Transaction *transaction, const Field *field) {
    Redaction *first = transaction->redactions;
    size_t count = field_is_streamed(field) ? field_records(transaction, field, &first)
                                            : transaction->redaction_count;
    return (RecordCursor){field, first, count};
}

// Whether a record with the field's `item` has a placeholder, and lies in that field.
bool record_is_in_field(const Redaction *record, const Field *field);

// NULL after the last.
static inline const Redaction *records_next(RecordCursor *cursor) {
    while (cursor->left) {
        const Redaction *record = cursor->next++;
        cursor->left--;
        if (record->item == cursor->field->item && record_is_in_field(record, cursor->field))
            return record;
    }
    return NULL;
}

// Of their places and placeholders; 0 if it has none.
uint64_t records_hash(const Transaction *transaction, const Field *field);
