// Finds a source's variables without playing it: each value that an answer issued and a later
// request sent back.
//
// It reads sanitised transactions twice. The first reading finds which values stand on both sides,
// so that the others, which are nearly all of them, cost no memory. Only hashes are kept.
#pragma once

#include "model/flow/candidate_list.h"
#include "model/flow/hash_filter.h"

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

// The halves of origins_preview, for a caller that reads all the requests first.
void origins_preview_sent(Origins *origins, Transaction *transaction);
void origins_preview_given(Origins *origins, Transaction *transaction, Span answer_list);

// The hash of each value that a request has held, and of each piece of a path that may be a
// parameter. An answer's list is made with it. The Origins own it.
const HashFilter *origins_sent(const Origins *origins);

// Whether an answer so far has issued this placeholder.
bool origins_issued(const Origins *origins, Span placeholder);

// The short_hash of each value that has been sent back so far, and of its key. The Origins own it.
const HashMap *origins_sent_back(const Origins *origins);

// False where origins_match would find nothing, whatever the endpoint and the index.
bool origins_may_be_sent_back(const Origins *origins, const Candidate *candidate);

typedef struct {
    uint64_t key;   // 0 unless the value has been sent back
    bool is_issued; // this is where an answer first gave it
} VariableMatch;

// Which variable a candidate is, of those found so far.
VariableMatch origins_match(const Origins *origins, const Candidate *candidate);

// After the second reading, what tells a match's variable from others with the same text, as item 3
// from squad 3. 0 for a value that is the same under any name.
uint64_t origins_variable(const Origins *origins, uint64_t key, Span text);

void origins_free(Origins *origins);
