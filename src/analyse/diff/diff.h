// Which child of one container stands for which child of another. Carrying a host's values,
// learning a baseline and comparing all walk down two answers with this.
#pragma once

#include "analyse/diff/traits.h"

typedef struct {
    Location location;    // of a list's item, its parent is the list
    const Node *expected; // NULL for what was added
    const Node *actual;   // NULL for what was removed
    const Node *after;    // of an addition: the expected item that it follows, if any
    bool is_resized;      // its list has another length on the actual side
    bool has_moved;       // it is the first of its list that is out of order
    bool is_sure;         // no other item could be taken for it
} Pair;

// One for each expected child in its order, and then what was added.
typedef struct {
    Pair *items;
    uint32_t count;
    bool keys_are_reordered;
} Pairs;

// Both nodes are containers of one kind. They may be one node, whose children then pair with
// themselves.
Pairs diff_children(const Diff *diff, const Location *location, const Node *expected,
                    const Node *actual);

// Whether two nodes can be compared any closer: they are of one kind, and in one format.
bool nodes_are_alike(const Node *a, const Node *b);

// Whether all that can be told of two documents is the first byte that differs.
bool nodes_are_bytes(const Node *a, const Node *b);

// For scalars that are alike. 2.50 is 2.5, exactly and at any size.
bool nodes_are_equal(const Node *a, const Node *b);

// The list that a pair is an item of; NULL for a member.
static inline const Location *pair_list(const Pair *pair) {
    return pair->location.kind == LOCATION_MEMBER ? NULL : pair->location.parent;
}
