// Most headers and queries come again and again. This remembers those that one search needs no
// more, so that it can pass over a repeat. Only seeded hashes are kept, of some thousands.
#pragma once

#include "model/flow/seen_answers.h"

// Zeroed, it is empty.
typedef struct {
    uint64_t stamp;       // stands for whatever else the search depends on
    bool is_needed_again; // the visitor sets it, of the field in hand
    SeenHashes keys;
} SeenFields;

// A hash of all that the candidates of a header, a trailer or a query depend on. 0, which is never
// remembered, for any other field.
uint64_t seen_field_key(const Transaction *transaction, const Field *field, uint64_t stamp);
