// The few candidates of an answer's body that can matter, found in one walk (list_maker.h) and kept
// as bytes, so that every later search reads those and walks nothing. A list holds no address, and
// is for that very body, in this process.
//
// A listed candidate has no record and no layer, and the values around its own have no text.
#pragma once

#include "core/base/hash_map.h"
#include "model/flow/candidates.h"

static inline uint32_t short_hash(uint64_t hash) {
    return (uint32_t)hash;
}

// Whether a hash that stands for a candidate that was left out is in the set, which holds
// short_hash values. The list may be absent.
bool candidate_list_left_out(Span list, const HashMap *short_hashes);

// As candidates_of_field; but of a response's body that has a list, it visits only the listed ones.
void listed_candidates_of_field(const Field *field, void *context);
