// Chooses the candidates of each answer for its list (candidate_list.h). Each thread has a maker of
// its own, and gives it any of a source's transactions, in their order.
//
// A list has every candidate that is among the values sent, except a short one where an earlier
// successful answer had the same value under the same name: that can neither issue a variable nor
// show a path's parameter.
#pragma once

#include "model/flow/candidate_list.h"
#include "model/flow/hash_filter.h"

typedef enum {
    KEEP_NOTHING,
    KEEP_HASH, // for candidate_list_left_out
    KEEP_BY_FORMAT = LISTED_BY_FORMAT,
    KEEP_BY_NAME = LISTED_BY_NAME
} CandidateKeeping;

// What else a list must hold. It may go only by the candidate's text and extent, by
// candidate_is_named_id, and by the body's type.
typedef CandidateKeeping (*CandidateChooser)(const Candidate *candidate);

typedef struct ListMaker ListMaker;

// `sent` is complete, and outlives it. `also` may be NULL. If it is not, a repeat that is left out
// leaves the hashes of its ValueKeys.
ListMaker *list_maker_new(const HashFilter *sent, CandidateChooser also);

// In the transaction's arena. Absent for an empty body, for Protocol Buffers, and where the list
// would be too large. A long answer that came lately is not walked again.
Span list_maker_make(ListMaker *maker, Transaction *transaction);

void list_maker_free(ListMaker *maker);
