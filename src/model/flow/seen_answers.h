// A day of traffic has the same scripts, styles and pages again and again. This remembers the large
// bodies that a search has been through, so that it can pass over a repeat.
//
// A body is the same only with all that may change how it is read. Only seeded hashes are kept, of
// some thousands.
#pragma once

#include "decode/values/field.h"

enum {
    SEEN_ANSWER_SLOTS = 4096,
    SHORTEST_SEEN_ANSWER = 2048 // a shorter body is searched about as soon as it is hashed
};

// Zeroed, it is empty.
typedef struct {
    uint64_t keys[SEEN_ANSWER_SLOTS];
} SeenAnswers;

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

static inline bool seen_answers_has(const SeenAnswers *seen, uint64_t key) {
    return key && seen->keys[key % SEEN_ANSWER_SLOTS] == key;
}

static inline void seen_answers_add(SeenAnswers *seen, uint64_t key) {
    if (key)
        seen->keys[key % SEEN_ANSWER_SLOTS] = key;
}
