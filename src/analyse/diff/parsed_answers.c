#include "analyse/diff/parsed_answers.h"

#include "analyse/diff/answer.h"

const Node *parsed_answers_get(ParsedAnswers *parsed, Arena *arena, const Transaction *transaction,
                               size_t part, size_t lines, size_t limit) {
    bool is_kept = parsed && part < PARSED_PARTS && lines == ALL_LINES;
    for (size_t i = 0; is_kept && i < MOST_PARSED_ANSWERS; i++) {
        ParsedAnswer *answer = &parsed->answers[i];
        if (answer->transaction && answer->transaction != transaction)
            continue;
        answer->transaction = transaction;
        if (!answer->parts[part])
            answer->parts[part] = answer_parse(&parsed->arena, transaction, part, lines, limit);
        return answer->parts[part];
    }
    return answer_parse(arena, transaction, part, lines, limit);
}

void parsed_answers_clear(ParsedAnswers *parsed) {
    arena_clear(&parsed->arena);
    *parsed = (ParsedAnswers){0};
}
