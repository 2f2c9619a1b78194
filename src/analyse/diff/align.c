#include "analyse/diff/align.h"

#include <stdlib.h>

enum {
    WINDOW = 64,   // items of each list that are weighed against each other at a time
    MAX_DEPTH = 8, // of searches for anchors between anchors
};

typedef struct {
    uint64_t print;
    uint32_t position;
} Keyed;

typedef struct {
    uint32_t start;
    uint32_t end;
} Range;

typedef struct {
    Arena *arena;
    Items sides[2];
    uint64_t *prints[2]; // one hash of each item's traits
    Items as_written;    // the expected side, before its traits were sorted; only if items may move
    uint32_t *partners;
} Lists;

static int by_value(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

void traits_sort(uint64_t *traits, size_t count) {
    if (count > 1)
        qsort(traits, count, sizeof *traits, by_value);
}

bool traits_hold(const uint64_t *sorted, size_t count, uint64_t trait) {
    return count && bsearch(&trait, sorted, count, sizeof trait, by_value);
}

uint64_t *traits_of_all(Arena *arena, Items side, size_t *count) {
    *count = 0;
    for (uint32_t i = 0; i < side.count; i++)
        *count += side.items[i].count;
    uint64_t *all = arena_new(arena, uint64_t, *count);
    for (size_t i = 0, at = 0; i < side.count; i++) {
        for (uint32_t t = 0; t < side.items[i].count; t++)
            all[at++] = side.items[i].traits[t];
    }
    traits_sort(all, *count);
    return all;
}

// A trait that the other list has nowhere, such as a fresh id, says nothing about who is who.
static uint64_t *take_prints(Arena *arena, Items side, Items other, bool drop_unshared) {
    size_t known_count = 0;
    const uint64_t *known = drop_unshared ? traits_of_all(arena, other, &known_count) : NULL;
    uint64_t *prints = arena_new(arena, uint64_t, side.count);
    for (uint32_t i = 0; i < side.count; i++) {
        Item *item = &side.items[i];
        uint32_t kept = 0;
        for (uint32_t t = 0; t < item->count; t++) {
            if (!drop_unshared || traits_hold(known, known_count, item->traits[t]))
                item->traits[kept++] = item->traits[t];
        }
        item->count = kept;
        traits_sort(item->traits, kept);
        for (uint32_t t = 0; t < kept; t++)
            prints[i] = trait_mix(prints[i], item->traits[t]);
    }
    return prints;
}

static uint32_t likeness(const Lists *lists, uint32_t expected, uint32_t actual) {
    Item a = lists->sides[0].items[expected];
    Item b = lists->sides[1].items[actual];
    if (lists->prints[0][expected] == lists->prints[1][actual])
        return a.count;
    uint32_t shared = 0;
    for (uint32_t i = 0, j = 0; i < a.count && j < b.count;) {
        uint64_t left = a.traits[i];
        uint64_t right = b.traits[j];
        shared += left == right;
        i += left <= right;
        j += right <= left;
    }
    return shared;
}

static uint64_t score(const Lists *lists, const uint32_t *partners) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < lists->sides[0].count; i++)
        sum += partners[i] == UNPAIRED ? 0 : likeness(lists, i, partners[i]);
    return sum;
}

static uint32_t *no_partners(const Lists *lists) {
    size_t size = sizeof(uint32_t) * lists->sides[0].count;
    return memset(arena_alloc(lists->arena, size), 0xff, size);
}

// The best ordered pairing of the first items of both ranges. Where more follow, only its first
// half is kept, since the window's edge distorts the rest.
static void pair_window(Lists *lists, Range *expected, Range *actual) {
    uint32_t rows = MIN(expected->end - expected->start, WINDOW);
    uint32_t columns = MIN(actual->end - actual->start, WINDOW);
    uint32_t best[WINDOW + 1][WINDOW + 1];
    for (uint32_t i = rows + 1; i-- > 0;) {
        for (uint32_t j = columns + 1; j-- > 0;) {
            best[i][j] = 0;
            if (i == rows || j == columns)
                continue;
            uint32_t paired = likeness(lists, expected->start + i, actual->start + j);
            best[i][j] = MAX(paired + best[i + 1][j + 1], MAX(best[i + 1][j], best[i][j + 1]));
        }
    }
    uint32_t last_row = expected->start + rows < expected->end ? rows / 2 : rows;
    uint32_t last_column = actual->start + columns < actual->end ? columns / 2 : columns;
    uint32_t i = 0;
    uint32_t j = 0;
    while (i < last_row && j < last_column) {
        uint32_t paired = likeness(lists, expected->start + i, actual->start + j);
        if (best[i][j] == paired + best[i + 1][j + 1]) {
            if (paired)
                lists->partners[expected->start + i] = actual->start + j;
            i++;
            j++;
        } else if (best[i][j] == best[i + 1][j]) {
            i++;
        } else {
            j++;
        }
    }
    expected->start += i;
    actual->start += j;
}

static int by_print(const void *a, const void *b) {
    const Keyed *left = a;
    const Keyed *right = b;
    return by_value(&left->print, &right->print)
               ?: (left->position > right->position) - (left->position < right->position);
}

static Keyed *sort_by_print(const Lists *lists, int side, Range range) {
    Keyed *keyed = g_new(Keyed, range.end - range.start + 1);
    for (uint32_t i = range.start; i < range.end; i++)
        keyed[i - range.start] = (Keyed){lists->prints[side][i], i};
    qsort(keyed, range.end - range.start, sizeof *keyed, by_print);
    return keyed;
}

// Pairs items with equal prints, the first with the first; or only those that occur once in each.
// `partners` counts from the start of the expected range.
static void pair_equals(const Lists *lists, Range expected, Range actual, bool unique_only,
                        uint32_t *partners) {
    g_autofree Keyed *left = sort_by_print(lists, 0, expected);
    g_autofree Keyed *right = sort_by_print(lists, 1, actual);
    uint32_t left_count = expected.end - expected.start;
    uint32_t right_count = actual.end - actual.start;
    for (uint32_t i = 0, j = 0; i < left_count && j < right_count;) {
        uint64_t print = MIN(left[i].print, right[j].print);
        uint32_t left_run = 0;
        uint32_t right_run = 0;
        while (i + left_run < left_count && left[i + left_run].print == print)
            left_run++;
        while (j + right_run < right_count && right[j + right_run].print == print)
            right_run++;
        bool wanted = print && (!unique_only || (left_run == 1 && right_run == 1));
        for (uint32_t k = 0; wanted && k < MIN(left_run, right_run); k++)
            partners[left[i + k].position - expected.start] = right[j + k].position;
        i += left_run;
        j += right_run;
    }
}

// Keeps the longest rising run of the candidates, as patience sorting finds it.
static bool keep_rising(const uint32_t *candidates, uint32_t count, uint32_t *kept) {
    g_autofree uint32_t *tops = g_new(uint32_t, count + 1);
    g_autofree uint32_t *below = g_new(uint32_t, count + 1);
    uint32_t piles = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (candidates[i] == UNPAIRED)
            continue;
        uint32_t pile = 0;
        for (uint32_t high = piles; pile < high;) {
            uint32_t middle = pile + (high - pile) / 2;
            if (candidates[tops[middle]] < candidates[i])
                pile = middle + 1;
            else
                high = middle;
        }
        below[i] = pile ? tops[pile - 1] : UNPAIRED;
        tops[pile] = i;
        piles = MAX(piles, pile + 1);
    }
    for (uint32_t i = piles ? tops[piles - 1] : UNPAIRED; i != UNPAIRED; i = below[i])
        kept[i] = candidates[i];
    return piles > 0;
}

static bool pair_anchors(Lists *lists, Range expected, Range actual) {
    uint32_t count = expected.end - expected.start;
    g_autofree uint32_t *candidates =
        memset(g_new(uint32_t, count), 0xff, count * sizeof(uint32_t));
    pair_equals(lists, expected, actual, true, candidates);
    return keep_rising(candidates, count, lists->partners + expected.start);
}

static bool both_left(Range expected, Range actual) {
    return expected.start < expected.end && actual.start < actual.end;
}

static bool is_same(const Lists *lists, uint32_t expected, uint32_t actual) {
    return lists->prints[0][expected] && lists->prints[0][expected] == lists->prints[1][actual];
}

static void pair_in_order(Lists *lists, Range expected, Range actual, unsigned depth) {
    while (both_left(expected, actual) && is_same(lists, expected.start, actual.start))
        lists->partners[expected.start++] = actual.start++;
    while (both_left(expected, actual) && is_same(lists, expected.end - 1, actual.end - 1))
        lists->partners[--expected.end] = --actual.end;
    bool is_large = expected.end - expected.start > WINDOW || actual.end - actual.start > WINDOW;
    if (!is_large || !both_left(expected, actual) || depth == MAX_DEPTH ||
        !pair_anchors(lists, expected, actual)) {
        while (both_left(expected, actual))
            pair_window(lists, &expected, &actual);
        return;
    }
    for (uint32_t i = expected.start; i < expected.end; i++) {
        uint32_t anchor = lists->partners[i];
        if (anchor == UNPAIRED)
            continue;
        pair_in_order(lists, (Range){expected.start, i}, (Range){actual.start, anchor}, depth + 1);
        expected.start = i + 1;
        actual.start = anchor + 1;
    }
    pair_in_order(lists, expected, actual, depth + 1);
}

// Between two pairs, items that share nothing have been changed, and not removed and added.
static void fill_gaps(const Lists *lists, uint32_t *partners) {
    uint32_t count = lists->sides[0].count;
    for (uint32_t i = 0, next = 0; i < count;) {
        uint32_t end = i;
        while (end < count && partners[end] == UNPAIRED)
            end++;
        uint32_t limit = end < count ? partners[end] : lists->sides[1].count;
        for (; i < end && next < limit; i++)
            partners[i] = next++;
        i = end + 1;
        next = limit + 1;
    }
}

static bool *find_taken(const Lists *lists, const uint32_t *partners) {
    bool *taken = arena_new(lists->arena, bool, lists->sides[1].count);
    for (uint32_t i = 0; i < lists->sides[0].count; i++) {
        if (partners[i] != UNPAIRED)
            taken[partners[i]] = true;
    }
    return taken;
}

// Of two that are equally like it, the one that shares an earlier trait, such as its name. The
// actual order must not decide, since a fault would then show at another place in each run.
static bool shares_earlier(const Lists *lists, uint32_t expected, uint32_t actual, uint32_t rival) {
    Item item = lists->as_written.items[expected];
    const Item *others = lists->sides[1].items;
    for (uint32_t t = 0; t < item.count; t++) {
        bool is_shared = traits_hold(others[actual].traits, others[actual].count, item.traits[t]);
        if (is_shared != traits_hold(others[rival].traits, others[rival].count, item.traits[t]))
            return is_shared;
    }
    return false;
}

// Gives each item that is left the likest of the next few that are free, if it shares at least
// `least` traits with it.
static void pair_leftovers(const Lists *lists, uint32_t *partners, uint32_t least) {
    bool *taken = find_taken(lists, partners);
    uint32_t offered[WINDOW];
    uint32_t count = 0;
    for (uint32_t i = 0, next = 0; i < lists->sides[0].count; i++) {
        for (; count < WINDOW && next < lists->sides[1].count; next++) {
            if (!taken[next])
                offered[count++] = next;
        }
        if (partners[i] != UNPAIRED || !count)
            continue;
        uint32_t best = 0;
        uint32_t best_likeness = 0;
        for (uint32_t k = 0; k < count; k++) {
            uint32_t shared = likeness(lists, i, offered[k]);
            if (shared > best_likeness || (shared && shared == best_likeness &&
                                           shares_earlier(lists, i, offered[k], offered[best]))) {
                best = k;
                best_likeness = shared;
            }
        }
        if (best_likeness < least)
            continue;
        partners[i] = offered[best];
        memmove(offered + best, offered + best + 1, (--count - best) * sizeof *offered);
    }
}

static uint32_t *pair_freely(const Lists *lists) {
    uint32_t *partners = no_partners(lists);
    pair_equals(lists, (Range){0, lists->sides[0].count}, (Range){0, lists->sides[1].count}, false,
                partners);
    pair_leftovers(lists, partners, 1);
    pair_leftovers(lists, partners, 0);
    return partners;
}

static uint32_t *pair_by_position(const Lists *lists) {
    uint32_t *partners = no_partners(lists);
    fill_gaps(lists, partners);
    return partners;
}

static bool *find_sure(const Lists *lists, const uint32_t *partners) {
    uint32_t count = lists->sides[0].count;
    uint32_t *unique = no_partners(lists);
    pair_equals(lists, (Range){0, count}, (Range){0, lists->sides[1].count}, true, unique);
    bool *sure = arena_new(lists->arena, bool, count);
    for (uint32_t i = 0; i < count; i++)
        sure[i] = unique[i] != UNPAIRED && unique[i] == partners[i];
    return sure;
}

bool items_fit_in_place(Arena *arena, Items expected, Items actual) {
    uint64_t *missed = NULL;
    size_t count = 0;
    for (uint32_t i = 0; i < expected.count; i++) {
        Item left = expected.items[i];
        Item right = actual.items[i];
        for (uint32_t t = 0, next = 0; t < left.count; t++) {
            uint32_t found = next;
            while (found < right.count && right.traits[found] != left.traits[t])
                found++;
            if (found < right.count) {
                next = found + 1;
                continue;
            }
            missed = arena_grow(arena, missed, count, sizeof *missed);
            missed[count++] = left.traits[t];
        }
    }
    traits_sort(missed, count);
    for (uint32_t i = 0; count && i < actual.count; i++) {
        for (uint32_t t = 0; t < actual.items[i].count; t++) {
            if (traits_hold(missed, count, actual.items[i].traits[t]))
                return false;
        }
    }
    return true;
}

Alignment align_in_place(Arena *arena, uint32_t count) {
    Alignment alignment = {arena_new(arena, uint32_t, count), arena_new(arena, bool, count), NULL,
                           false};
    for (uint32_t i = 0; i < count; i++) {
        alignment.partners[i] = i;
        alignment.taken[i] = true;
    }
    return alignment;
}

static Items copy_of(Arena *arena, Items side) {
    Items copy = {arena_new(arena, Item, side.count), side.count};
    for (uint32_t i = 0; i < side.count; i++) {
        Item item = side.items[i];
        copy.items[i] = (Item){arena_new(arena, uint64_t, item.count), item.count};
        for (uint32_t t = 0; t < item.count; t++)
            copy.items[i].traits[t] = item.traits[t];
    }
    return copy;
}

// The plainest account wins a tie: changed in place, then inserted or removed, then moved. But in a
// list with no order, a place means nothing.
Alignment align(Arena *arena, Items expected, Items actual, unsigned options) {
    bool alike_only = options & ALIGN_ALIKE_ONLY;
    Lists lists = {.arena = arena, .sides = {expected, actual}};
    if (options & ALIGN_MAY_MOVE)
        lists.as_written = copy_of(arena, expected);
    lists.prints[0] = take_prints(arena, expected, actual, !alike_only);
    lists.prints[1] = take_prints(arena, actual, expected, !alike_only);
    uint32_t *best = lists.partners = no_partners(&lists);
    pair_in_order(&lists, (Range){0, expected.count}, (Range){0, actual.count}, 0);
    uint64_t best_score = score(&lists, best);
    if (!alike_only) {
        fill_gaps(&lists, best);
        uint32_t *in_place = expected.count == actual.count ? pair_by_position(&lists) : NULL;
        uint64_t in_place_score = in_place ? score(&lists, in_place) : 0;
        if (in_place && (options & ALIGN_KEEP_POSITIONS || in_place_score >= best_score))
            best = in_place;
        best_score = MAX(best_score, in_place_score);
    }
    bool needs_move = false;
    if (options & ALIGN_MAY_MOVE) {
        uint32_t *moved = pair_freely(&lists);
        uint64_t moved_score = score(&lists, moved);
        bool is_any_order = options & ALIGN_ANY_ORDER;
        needs_move = moved_score + (is_any_order && best == lists.partners) > best_score;
        if (moved_score + is_any_order > best_score)
            best = moved;
    }
    return (Alignment){best, find_taken(&lists, best), alike_only ? NULL : find_sure(&lists, best),
                       needs_move};
}
