// In which fields two answers to one request differ.
#pragma once

#include "analyse/schema/model.h"

enum {
    MAX_CHANGED_FIELDS = 32
};

typedef struct {
    int status;
    Span body; // absent if it was not kept
    uint64_t body_hash;
} KeptAnswer;

typedef struct {
    FieldChange fields[MAX_CHANGED_FIELDS];
    size_t count;
} AnswerDiff;

// Each field is given once, with its first difference. The spans are in `arena` or the answers.
// `response` is the later one, whose headers say how both bodies are written.
void answer_diff(AnswerDiff *diff, Arena *arena, const KeptAnswer *before, const KeptAnswer *after,
                 const Message *response);
