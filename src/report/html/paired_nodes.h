// Which node of the old answer stands beside which of the new: as the comparison paired them, and
// where it did not look, as diff/ does.
#pragma once

#include "analyse/compare/trace.h"

// Any of these may be NULL. The nodes are sanitised.
typedef struct {
    const Node *nodes[2];
    const TracedNode *traced[2];
    bool has_moved; // its list is in another order, and it stands elsewhere in that
} NodePair;

typedef struct {
    NodePair *items;
    size_t count;
} NodePairs;

// In the old side's order. What is new stands after the child that it follows.
NodePairs node_pair_children(Arena *arena, const NodePair *parents);

static inline const Node *node_pair_either(const NodePair *pair) {
    return pair->nodes[0] ?: pair->nodes[1];
}
