#include "analyse/compare/pairing_parts.h"

#include "model/endpoint/endpoint.h"

#include <stdlib.h>

enum {
    DIGITS_OF_AN_ID = 3,
    SHORTEST_HEX_ID = 8,
    LONGEST_PLAIN_KEY = 15
};

typedef struct {
    const JsonNode *node;
    uint32_t order; // the expected side's come first
    bool any_case;
} Member;

Nodes nodes_new(Arena *arena, size_t capacity) {
    return (Nodes){arena_new(arena, const JsonNode *, capacity), 0};
}

Nodes nodes_inside(Arena *arena, const JsonNode *const *containers, size_t count) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += containers[i]->count;
    Nodes nodes = nodes_new(arena, total);
    for (size_t i = 0; i < count; i++) {
        for (const JsonNode *child = containers[i]->first; child; child = child->next)
            nodes.items[nodes.count++] = child;
    }
    return nodes;
}

static int compare_keys(const Member *a, const Member *b) {
    Span left = a->node->key;
    Span right = b->node->key;
    if (left.len != right.len)
        return left.len < right.len ? -1 : 1;
    for (size_t i = 0; a->any_case && i < left.len; i++) {
        int order = g_ascii_tolower(left.ptr[i]) - g_ascii_tolower(right.ptr[i]);
        if (order)
            return order;
    }
    return a->any_case ? 0 : span_compare(left, right);
}

static int by_key(const void *a, const void *b) {
    const Member *left = a;
    const Member *right = b;
    return compare_keys(left, right) ?: left->order < right->order ? -1 : 1;
}

Groups groups_by_key(Arena *arena, Nodes expected, Nodes actual, bool any_case) {
    uint32_t total = expected.count + actual.count;
    Member *members = arena_new(arena, Member, total);
    for (uint32_t i = 0; i < total; i++) {
        const JsonNode *node =
            i < expected.count ? expected.items[i] : actual.items[i - expected.count];
        members[i] = (Member){node, i, any_case};
    }
    qsort(members, total, sizeof *members, by_key);
    Nodes sorted = nodes_new(arena, total);
    Group *by_order = arena_new(arena, Group, total);
    for (uint32_t start = 0, end = 0; start < total; start = end) {
        uint32_t left = 0;
        for (; end < total && compare_keys(&members[start], &members[end]) == 0; end++) {
            sorted.items[end] = members[end].node;
            left += members[end].order < expected.count;
        }
        by_order[members[start].order] = (Group){
            members[start].node->key,
            {{sorted.items + start, left}, {sorted.items + start + left, end - start - left}}};
    }
    Groups groups = {by_order, 0};
    for (uint32_t i = 0; i < total; i++) {
        if (by_order[i].sides[EXPECTED].items)
            groups.items[groups.count++] = by_order[i];
    }
    return groups;
}

bool key_looks_like_id(Span key) {
    size_t digits = 0;
    size_t hex = 0;
    for (size_t i = 0; i < key.len; i++) {
        digits += g_ascii_isdigit(key.ptr[i]);
        hex += g_ascii_isxdigit(key.ptr[i]);
    }
    if (!digits)
        return key.len >= SHORTEST_HEX_ID && hex == key.len;
    // sha256 and ipv4 are names.
    size_t letters = span_skip(key, 0, "abcdefghijklmnopqrstuvwxyz");
    if (letters && digits <= DIGITS_OF_AN_ID && span_is_digits(span_from(key, letters)) &&
        hex < key.len)
        return false;
    return digits >= DIGITS_OF_AN_ID || key.len > LONGEST_PLAIN_KEY ||
           (hex == key.len && key.len >= SHORTEST_HEX_ID) || segment_looks_like_id(key) ||
           (key.len > digits && byte_in(key.ptr[key.len - digits - 1], "_-:") &&
            span_is_digits(span_from(key, key.len - digits)) &&
            key.len - digits <= strlen("order_"));
}

Place place_of_member(const Place *parent, Span key) {
    return place_in(parent, parent->is_form ? PLACE_NAME : PLACE_MEMBER, key, 0);
}

Nodes nodes_take_entries(Arena *arena, Nodes *members) {
    Nodes entries = nodes_new(arena, members->count);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < members->count; i++) {
        if (key_looks_like_id(members->items[i]->key))
            entries.items[entries.count++] = members->items[i];
        else
            members->items[kept++] = members->items[i];
    }
    members->count = kept;
    return entries;
}

bool groups_are_reordered(Groups groups, Nodes actual) {
    uint32_t at = 0;
    for (size_t i = 0; i < groups.count; i++) {
        const Nodes *sides = groups.items[i].sides;
        if (!sides[EXPECTED].count || !sides[ACTUAL].count)
            continue;
        while (at < actual.count && actual.items[at] != sides[ACTUAL].items[0])
            at++;
        if (at == actual.count)
            return true;
    }
    return false;
}
