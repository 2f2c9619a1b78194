// Writes a new value the way in which its place in a message needs it.
#pragma once

#include "model/flow/uses.h"

// What is needed of a Use to write there later. It lasts as long as the use's transaction.
typedef struct {
    Spot spot;
    Span spelling; // as its redaction record has it, or "plain"
    bool is_number;
    bool is_cookie;
    bool in_head;
} WritingPlace;

WritingPlace writing_place(const Use *use);

// `is_original` says that the text is the very secret that the corpus left out, so that its record
// tells exactly how it was spelt. The result lives in `arena`.
Span write_value(Arena *arena, const WritingPlace *place, Span text, bool is_original);
