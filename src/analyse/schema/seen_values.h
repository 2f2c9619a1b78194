// The first distinct values seen at one place, and how often each came.
#pragma once

#include "core/base/span.h"

enum {
    MOST_SEEN_VALUES = 20
};

typedef struct {
    Span *text;
    uint64_t count;
    bool is_cut;    // the value was longer, and others that begin alike are counted with it
    unsigned types; // for the caller: a bit for each that it has been taken in as
} SeenValue;

// Zeroed, it is ready to use.
typedef struct {
    SeenValue *items; // in order of first appearance
    size_t count;
    bool has_more; // counting stops then, so that a place full of ids costs nothing further
} SeenValues;

// Returns its entry, until the next is added; NULL once counting has stopped.
SeenValue *seen_values_add(SeenValues *values, Span text, bool is_cut, uint64_t times);
void seen_values_merge(SeenValues *into, const SeenValues *from);
void seen_values_clear(SeenValues *values);
