// A list that is sorted by random ids has its items in another order each time, and still has one.
#pragma once

#include "decode/document/node.h"

typedef struct {
    Span by; // a member of each item; empty for the item itself; absent if it is not sorted
    bool descends;
} Sorting;

// The list is the children of a container that have the key of `item`. `containers` has one for
// each sample, which may be NULL.
Sorting sorting_infer(const Node *const *containers, size_t count, const Node *item);

bool sorting_holds(Sorting sorting, const Node *container, const Node *item);
