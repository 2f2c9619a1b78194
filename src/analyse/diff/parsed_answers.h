// The documents of one step's answers, so that binding, comparing and the search for secrets parse
// each only once. A transaction is known by its address, so it must outlive this and stay as it is.
#pragma once

#include "core/message/transaction.h"
#include "decode/document/node.h"

enum {
    MOST_PARSED_ANSWERS = 3, // the recorded one as captured and as sanitised, and the host's
    PARSED_PARTS = 2         // the first of AnswerPart: the headers and the body
};

typedef struct {
    const Transaction *transaction;
    const Node *parts[PARSED_PARTS]; // NULL until it is asked for
} ParsedAnswer;

// Zeroed, it is empty.
typedef struct {
    Arena arena;
    ParsedAnswer answers[MOST_PARSED_ANSWERS];
} ParsedAnswers;

// As answer_parse. `parsed` may be NULL; `arena` takes whatever that does not keep.
const Node *parsed_answers_get(ParsedAnswers *parsed, Arena *arena, const Transaction *transaction,
                               size_t part, size_t lines, size_t limit);

void parsed_answers_clear(ParsedAnswers *parsed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ParsedAnswers, parsed_answers_clear)
