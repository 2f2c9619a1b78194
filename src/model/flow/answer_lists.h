// The candidate lists of a source's answers: made in one reading, on any thread, and kept on disk
// for the later ones. Each is a shortcut, and where one is absent its body is walked again.
#pragma once

#include "model/flow/candidate_list.h"

typedef struct AnswerLists AnswerLists;

// The choice's filter is complete before the first list is made, and outlives this.
AnswerLists *answer_lists_new(CandidateChoice choice);

// In the transaction's arena. A large answer that came lately is not walked again. Any thread.
Span answer_lists_make(AnswerLists *lists, Transaction *transaction);

// Save one for each transaction, in order. Then, for each later reading, rewind and load one for
// each. It is absent unless it fits, since the source may have been replaced meanwhile.
void answer_lists_save(AnswerLists *lists, Span list);
void answer_lists_rewind(AnswerLists *lists);
Span answer_lists_load(AnswerLists *lists, Transaction *transaction);

void answer_lists_free(AnswerLists *lists);
