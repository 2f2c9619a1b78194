// A day of traffic has the same scripts, styles and pages again and again. These are the keys by
// which a search knows a repeat: a body is the same only with all that may change how it is read.
#pragma once

#include "core/base/seen_hashes.h"
#include "decode/values/field.h"

enum {
    SHORTEST_SEEN_ANSWER = 2048 // a shorter body is searched about as soon as it is hashed
};

// Of the body and its type. `stamp` stands for whatever else a search depends on.
uint64_t body_hash(const Message *message, uint64_t stamp);

// The same of a field. Returns 0, which is never remembered, unless it is an answer's body whose
// reading needs no knowledge of Protocol Buffers.
uint64_t answer_body_hash(const Transaction *transaction, const Field *field, uint64_t stamp);

// The same, but 0 also for a body with redaction records.
uint64_t answer_body_key(const Transaction *transaction, const Field *field, uint64_t stamp);

// The same with the status and the request's method and target. It is 0 also for a short body, and
// where a request's body may bear on the search.
uint64_t answer_key(const Transaction *transaction, const Field *field, uint64_t stamp);
