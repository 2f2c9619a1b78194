// Decides which item of one list stands for which item of another, so that an insertion is one
// difference. Time is linear in the lists' size, but for sorting.
#pragma once

#include "core/base/arena.h"

#define UNPAIRED UINT32_MAX

// What is known of an item: a hash for each thing in it. Items are alike by the traits they share.
typedef struct {
    uint64_t *traits;
    uint32_t count;
} Item;

typedef struct {
    Item *items;
    uint32_t count;
} Items;

enum {
    ALIGN_MAY_MOVE = 1 << 0,       // items may have changed places
    ALIGN_KEEP_POSITIONS = 1 << 1, // in lists of one length, nothing was inserted or removed
    ALIGN_ALIKE_ONLY = 1 << 2,     // items that share nothing stay unpaired
    ALIGN_ANY_ORDER = 1 << 3       // a move is plainer than any other account
};

typedef struct {
    uint32_t *partners; // for each expected item, an actual one's position or UNPAIRED
    bool *taken;        // for each actual item
    bool *sure;         // for each expected item: nothing else is like it, or like its partner
    bool needs_move;    // no pairing that keeps the order is as good
} Alignment;

// It rearranges the traits. The result lives in `arena`.
Alignment align(Arena *arena, Items expected, Items actual, unsigned options);

// For lists of one length: true only if no item shares a trait with the other list that it does not
// share with the item in its place. No other pairing is better then.
bool items_fit_in_place(Arena *arena, Items expected, Items actual);

// Each with the one in its place. It has no `sure`.
Alignment align_in_place(Arena *arena, uint32_t count);

static inline uint64_t trait_mix(uint64_t a, uint64_t b) {
    uint64_t mixed = (a ^ (b + (a << 7))) * UINT64_C(0x9e3779b97f4a7c15);
    return (mixed ^ (mixed >> 29)) + 1;
}

void traits_sort(uint64_t *traits, size_t count);
bool traits_hold(const uint64_t *sorted, size_t count, uint64_t trait);

// Every trait of every item, sorted, in `arena`.
uint64_t *traits_of_all(Arena *arena, Items side, size_t *count);
