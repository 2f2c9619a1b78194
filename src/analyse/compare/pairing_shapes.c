// Where a list's length varies, no item stands for another. The items must still be of the kinds
// that the expected ones are, with the members that all of those have, and no others.
#include "analyse/compare/pairing_parts.h"

static Nodes nodes_of_kind(Arena *arena, Nodes nodes, JsonKind kind) {
    Nodes chosen = nodes_new(arena, nodes.count);
    for (uint32_t i = 0; i < nodes.count; i++) {
        if (nodes.items[i]->kind == kind)
            chosen.items[chosen.count++] = nodes.items[i];
    }
    return chosen;
}

static void pair_members(const Pairing *pairing, const Place *place, Nodes expected, Nodes actual) {
    Arena *arena = pairing->arena;
    Nodes members[] = {nodes_inside(arena, expected.items, expected.count),
                       nodes_inside(arena, actual.items, actual.count)};
    Nodes left_entries = nodes_take_entries(arena, &members[EXPECTED]);
    Nodes right_entries = nodes_take_entries(arena, &members[ACTUAL]);
    Place entry = place_in(place, PLACE_ENTRY, SPAN_ABSENT, ANY_POSITION);
    pair_shapes(pairing, &entry, left_entries, right_entries);
    Groups groups = groups_by_key(arena, members[EXPECTED], members[ACTUAL], false);
    for (size_t i = 0; i < groups.count; i++) {
        Place member = place_of_member(place, groups.items[i].key);
        Nodes left = groups.items[i].sides[EXPECTED];
        Nodes right = groups.items[i].sides[ACTUAL];
        if (!left.count)
            report_mismatch(pairing, &member, MISMATCH_ADDED, NULL, right.items[0]);
        else if (left.count >= expected.count && right.count < actual.count)
            report_mismatch(pairing, &member, MISMATCH_REMOVED, left.items[0], NULL);
        pair_shapes(pairing, &member, left, right);
    }
}

static void pair_kind(const Pairing *pairing, const Place *place, Nodes expected, Nodes actual) {
    Arena *arena = pairing->arena;
    Place item = place_in(place, PLACE_ITEM, SPAN_ABSENT, ANY_POSITION);
    if (expected.items[0]->kind == JSON_KIND_OBJECT)
        pair_members(pairing, place, expected, actual);
    else if (expected.items[0]->kind == JSON_KIND_ARRAY)
        pair_shapes(pairing, &item, nodes_inside(arena, expected.items, expected.count),
                    nodes_inside(arena, actual.items, actual.count));
    else
        pairing->visitor->values(pairing->context, place, expected.items[0], actual.items[0]);
}

void pair_shapes(const Pairing *pairing, const Place *place, Nodes expected, Nodes actual) {
    Place shape = *place;
    shape.by_shape = true;
    // A null says nothing of the type that the other items have.
    uint32_t sample = 0;
    while (sample + 1 < expected.count && expected.items[sample]->kind == JSON_KIND_NULL)
        sample++;
    for (JsonKind kind = JSON_KIND_NULL; expected.count && kind <= JSON_KIND_OBJECT; kind++) {
        Nodes left = nodes_of_kind(pairing->arena, expected, kind);
        Nodes right = nodes_of_kind(pairing->arena, actual, kind);
        if (right.count && left.count)
            pair_kind(pairing, &shape, left, right);
        else if (right.count)
            report_mismatch(pairing, &shape, MISMATCH_TYPE, expected.items[sample], right.items[0]);
    }
}
