// Finds a source's variables without playing it: each value that an answer issued and a later
// request sent back.
//
// It reads sanitised transactions twice. The first reading finds which values stand on both sides,
// so that the others, which are nearly all of them, cost no memory. Only hashes are kept.
#pragma once

#include "model/flow/candidates.h"

typedef struct Origins Origins;

typedef struct {
    // Whatever the caller knows the place of an issued value by. Not NULL.
    const void *(*place_of)(const Candidate *issued, void *context);
    // `place` is that of the first answer that gave the value, and `index` is that answer's.
    void (*sent_back)(const Candidate *sent, const void *place, uint64_t index, void *context);
    void *context;
} OriginHooks;

Origins *origins_new(OriginHooks hooks);

// The first reading, and the second in the same order. Each transaction has a request.
void origins_preview(Origins *origins, Transaction *transaction);
void origins_add(Origins *origins, const RoutedTransaction *routed);

// Whether an answer so far has issued this placeholder.
bool origins_issued(const Origins *origins, Span placeholder);

typedef enum {
    MATCH_NONE,
    MATCH_BY_NAME, // a short value or a plain word, which is the same only under a like name
    MATCH_BY_VALUE
} VariableMatch;

// Whether the candidate is a value that has been sent back.
VariableMatch origins_match(const Origins *origins, const Candidate *candidate);

void origins_free(Origins *origins);
