// Where two texts differ, word by word. Each function that returns an array gives it to the caller.
#pragma once

#include "core/base/span.h"

// Parts of two texts that stand for each other. Either may be empty.
typedef struct {
    Span expected;
    Span actual;
    bool is_word; // one token on each side; otherwise a stretch that could not be paired closer
} Change;

typedef struct {
    Span text;
    Span state; // the host's STATE, which is one word wherever it stands; may be absent
} TextSide;

// Of Change, in order. A placeholder, on either side, is a change of its own if that can be told.
GArray *text_changes(TextSide expected, TextSide actual, bool finely);

// Sorts the Spans of one text, and joins those that touch.
void gaps_join(GArray *gaps);

// `gaps` are joined Spans of `expected` that hold every one of `changes`. Gives what stands in the
// actual text for each, in `values`.
void gaps_fill(Span expected, Span actual, const GArray *changes, const GArray *gaps, Span *values);

// As text_changes, but each of `gaps` is a change, equal or not, or lies within one.
GArray *text_changes_around(TextSide expected, TextSide actual, const GArray *gaps, bool finely);
