// Which steps of a recording send a value that an earlier answer gave.
#pragma once

#include "model/flow/recording.h"
#include "model/rules/rules.h"

typedef struct {
    size_t taker; // these two are positions
    size_t giver;
    Span text; // sanitised
    Meaning meaning;
} Need;

// Of Need, in the order of their takers, with texts in `arena`. The caller frees the array.
GArray *needs_find(Arena *arena, const Recording *recording, const Rules *rules);
