// The JSON bodies that a host gave just as they were recorded, and whose values have been bound.
// Such a body binds nothing when it comes again: a variable keeps its first value, and ever fewer
// requests are still to come. Only seeded hashes are kept, of some thousands.
#pragma once

#include "model/flow/seen_answers.h"

// Zeroed, it is empty.
typedef struct {
    SeenHashes seen;
    uint64_t latest_index; // of those that were added
} BoundBodies;

// Stands for the recorded body, and all else that gives its values their meanings. It is 0, which
// is never remembered, for an answer that was overtaken: more requests follow that one.
uint64_t bound_body_key(const BoundBodies *bodies, const Transaction *recorded, uint64_t index);

static inline bool bound_bodies_have(const BoundBodies *bodies, uint64_t key) {
    return seen_hashes_has(&bodies->seen, key);
}

static inline void bound_bodies_add(BoundBodies *bodies, uint64_t key, uint64_t index) {
    seen_hashes_add(&bodies->seen, key);
    bodies->latest_index = MAX(bodies->latest_index, index);
}
