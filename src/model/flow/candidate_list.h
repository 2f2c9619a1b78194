// The few candidates of an answer's body that can matter, found in one walk and kept as bytes, so
// that every later search reads those and walks nothing. A list points to nothing: it fits any body
// with the same candidate_list_key, in this process.
//
// A listed candidate has no record and no layer, and the values around its own have no text.
#pragma once

#include "model/flow/candidates.h"
#include "model/flow/hash_filter.h"

typedef enum {
    KEEP_NOTHING,
    KEEP_HASH, // for candidate_list_left_out
    KEEP_CANDIDATE
} CandidateKeeping;

// Which candidates a list holds. Several threads may use it at once.
typedef struct {
    const HashFilter *hashes;
    // Asked about each, if it is set. It may look at nothing but the body and its type.
    CandidateKeeping (*also)(const Candidate *candidate);
} CandidateChoice;

// A hash of all that the list of its response depends on. 0 if there can be no list: for an empty
// body, and for Protocol Buffers.
uint64_t candidate_list_key(Transaction *transaction);

// In the transaction's arena. Absent if it would be much larger than the body. `key` is not 0.
Span candidate_list_make(Transaction *transaction, uint64_t key, const CandidateChoice *choice);

bool candidate_list_fits(Span list, uint64_t key);

// Whether one that was kept only as a hash is in the set, which holds short_hash values.
bool candidate_list_left_out(Span list, GHashTable *short_hashes);

static inline gpointer short_hash(uint64_t hash) {
    return GUINT_TO_POINTER((uint32_t)hash);
}

// As candidates_of_field; but of a response's body that has a list, it visits only the listed ones.
void listed_candidates_of_field(const Field *field, void *context);
