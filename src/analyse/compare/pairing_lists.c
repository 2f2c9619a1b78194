// Lists: arrays, repeated elements, and maps whose keys are fresh.
#include "analyse/compare/pairing_parts.h"

#include "analyse/compare/align.h"

enum {
    MAX_TRAITS = 128, // of one item
    KNOWN_KEY_WEIGHT = 8
};

// An id that has not been seen before. Two counters overlap, so it may equal another item's.
typedef struct {
    uint64_t *trait;
    uint64_t column;
} Doubt;

typedef struct {
    const Pairing *pairing;
    int side;
    uint64_t traits[MAX_TRAITS];
    uint64_t doubtful_columns[MAX_TRAITS]; // beside `traits`; 0 for a sure one
    uint32_t count;
    GArray *doubts;
} Describer;

static void describe_scalar(Describer *describer, const Place *place, uint64_t column, Span text) {
    const Pairing *pairing = describer->pairing;
    Standing standing = STANDING_KNOWN;
    if (describer->side == EXPECTED)
        standing = pairing->visitor->standing(pairing->context, place, &text);
    if (standing == STANDING_NOISE)
        return;
    bool doubtful = standing == STANDING_PLAIN && place_is_named_id(place);
    uint64_t trait = trait_mix(column, span_hash(text));
    int weight = place->kind == PLACE_KEY && !doubtful ? KNOWN_KEY_WEIGHT : 1;
    for (; weight > 0 && describer->count < MAX_TRAITS; weight--) {
        describer->doubtful_columns[describer->count] = doubtful ? column : 0;
        describer->traits[describer->count++] = trait;
    }
}

// 2.50 is 2.5, and 3.0 is 3.
static Span without_trailing_zeros(Span number) {
    if (span_until(number, 0, "eE") < number.len)
        return number;
    while (number.ptr[number.len - 1] == '0')
        number.len--;
    number.len -= number.ptr[number.len - 1] == '.';
    return number;
}

static void describe(Describer *describer, const Place *place, uint64_t column,
                     const JsonNode *node) {
    if (!tree_is_container(node)) {
        bool is_decimal =
            node->kind == JSON_KIND_NUMBER && span_until(node->text, 0, ".eE") < node->text.len;
        describe_scalar(describer, place, column,
                        is_decimal ? without_trailing_zeros(node->text) : node->text);
        return;
    }
    size_t position = 0;
    for (const JsonNode *child = node->first; child && describer->count < MAX_TRAITS;
         child = child->next, position++) {
        bool is_item = node->kind == JSON_KIND_ARRAY;
        bool is_named = !is_item && !key_looks_like_id(child->key);
        Place inner =
            is_named ? place_of_member(place, child->key)
                     : place_in(place, is_item ? PLACE_ITEM : PLACE_ENTRY, child->key, position);
        describe(describer, &inner, trait_mix(column, is_named ? span_hash(child->key) : 0), child);
    }
}

static Place place_of_item(const Place *list, PlaceKind kind, const JsonNode *node,
                           size_t position) {
    return place_in(list, kind, kind == PLACE_ENTRY ? node->key : SPAN_ABSENT, position);
}

static Items describe_all(Describer *describer, const Place *list, PlaceKind kind, Nodes nodes) {
    Arena *arena = describer->pairing->arena;
    Items items = {arena_new(arena, Item, nodes.count), nodes.count};
    for (uint32_t i = 0; i < nodes.count; i++) {
        Place place = place_of_item(list, kind, nodes.items[i], i);
        Place key = place_in(&place, PLACE_KEY, SPAN_ABSENT, 0);
        describer->count = 0;
        if (kind == PLACE_ENTRY)
            describe_scalar(describer, &key, 1, place.key);
        describe(describer, &place, 2, nodes.items[i]);
        uint64_t *traits = arena_new(arena, uint64_t, describer->count);
        items.items[i] = (Item){
            memcpy(traits, describer->traits, describer->count * sizeof *traits), describer->count};
        for (uint32_t t = 0; t < describer->count; t++) {
            Doubt doubt = {&traits[t], describer->doubtful_columns[t]};
            if (doubt.column)
                g_array_append_val(describer->doubts, doubt);
        }
    }
    return items;
}

// New ids count only in a column where the other list has every one of them.
static void settle_doubts(Arena *arena, const GArray *doubts, Items actual) {
    size_t count = 0;
    const uint64_t *present = traits_of_all(arena, actual, &count);
    uint64_t *fresh = arena_new(arena, uint64_t, doubts->len);
    size_t fresh_count = 0;
    for (guint i = 0; i < doubts->len; i++) {
        Doubt doubt = g_array_index(doubts, Doubt, i);
        if (!traits_hold(present, count, *doubt.trait))
            fresh[fresh_count++] = doubt.column;
    }
    traits_sort(fresh, fresh_count);
    for (guint i = 0; i < doubts->len; i++) {
        Doubt doubt = g_array_index(doubts, Doubt, i);
        if (traits_hold(fresh, fresh_count, doubt.column))
            *doubt.trait = 0;
    }
}

static Alignment align_nodes(const Pairing *pairing, const Place *place, PlaceKind kind,
                             Nodes expected, Nodes actual) {
    g_autoptr(GArray) doubts = g_array_new(FALSE, FALSE, sizeof(Doubt));
    g_autofree Describer *describer = g_new(Describer, 1);
    describer->pairing = pairing;
    describer->doubts = doubts;
    describer->side = EXPECTED;
    Items left = describe_all(describer, place, kind, expected);
    describer->side = ACTUAL;
    Items right = describe_all(describer, place, kind, actual);
    if (doubts->len && left.count == right.count)
        settle_doubts(pairing->arena, doubts, right);
    bool keeps_positions = pairing->insertions == INSERTIONS_NOWHERE ||
                           (pairing->insertions == INSERTIONS_AMONG_RECORDS && left.count &&
                            !tree_is_container(expected.items[0]));
    bool any_order = left.count == right.count && list_is_unordered(pairing, place);
    return align(pairing->arena, left, right,
                 ALIGN_MAY_MOVE | (any_order ? ALIGN_ANY_ORDER : 0) |
                     (keeps_positions ? ALIGN_KEEP_POSITIONS : 0));
}

static void report_order(const Pairing *pairing, const Place *place, Alignment alignment,
                         uint32_t count) {
    uint32_t first = 0;
    for (uint32_t i = count, lowest = UNPAIRED; i-- > 0;) {
        if (alignment.partners[i] != UNPAIRED && alignment.partners[i] > lowest)
            first = i;
        lowest = MIN(lowest, alignment.partners[i]);
    }
    JsonNode from = tree_leaf(SPAN_ABSENT, arena_printf(pairing->arena, "an item at %u", first));
    JsonNode to = tree_leaf(SPAN_ABSENT, arena_printf(pairing->arena, "the same item at %u",
                                                      alignment.partners[first]));
    report_mismatch(pairing, place, MISMATCH_ORDER, &from, &to);
}

static void pair_item(const Pairing *pairing, const Place *list, PlaceKind kind, size_t position,
                      const JsonNode *expected, const JsonNode *actual) {
    Place place = place_of_item(list, kind, expected ?: actual, position);
    if (!expected || !actual)
        report_mismatch(pairing, &place, expected ? MISMATCH_REMOVED : MISMATCH_ADDED, expected,
                        actual);
    else if (kind == PLACE_ENTRY)
        pair_entry(pairing, list, expected, actual);
    else
        pairing_nodes(pairing, &place, expected, actual);
}

void pair_lists(const Pairing *pairing, const Place *place, PlaceKind kind, Nodes expected,
                Nodes actual) {
    if (kind != PLACE_ENTRY && list_varies(pairing, place, expected.count != actual.count)) {
        Place item = place_in(place, kind, SPAN_ABSENT, ANY_POSITION);
        pair_shapes(pairing, &item, expected, actual);
        return;
    }
    if (expected.count == 1 && actual.count == 1) {
        pair_item(pairing, place, kind, 0, expected.items[0], actual.items[0]);
        return;
    }
    Alignment alignment = align_nodes(pairing, place, kind, expected, actual);
    if (alignment.moved && kind != PLACE_ENTRY)
        report_order(pairing, place, alignment, expected.count);
    for (uint32_t i = 0; i < expected.count; i++) {
        uint32_t partner = alignment.partners[i];
        pair_item(pairing, place, kind, i, expected.items[i],
                  partner == UNPAIRED ? NULL : actual.items[partner]);
    }
    for (uint32_t i = 0; i < actual.count; i++) {
        if (!alignment.taken[i])
            pair_item(pairing, place, kind, i, NULL, actual.items[i]);
    }
}
