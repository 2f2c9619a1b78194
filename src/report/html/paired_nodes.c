#include "report/html/paired_nodes.h"

#include "analyse/diff/diff.h"
#include "decode/document/protobuf.h"

// The children of one side.
typedef struct {
    const Node **nodes;
    const TracedNode **traced;
    uint32_t count;
} TracedChildren;

static TracedChildren children_of(Arena *arena, const Node *node, const TracedNode *traced) {
    if (!node)
        return (TracedChildren){0};
    TracedChildren all = {arena_new(arena, const Node *, node->count),
                          trace_children(arena, traced, node), node->count};
    for (const Node *child = node->first; child; child = child->next)
        all.nodes[child->position] = child;
    return all;
}

static void pair_as_traced(Arena *arena, const TracedChildren sides[2], const TracedNode *actual,
                           uint32_t *partners) {
    uint32_t count = actual ? actual->count : 0;
    uint32_t *positions = arena_new(arena, uint32_t, count); // from 1, by the traced position
    for (uint32_t i = 0; actual && i < sides[1].count; i++) {
        if (sides[1].traced[i])
            positions[sides[1].traced[i] - actual->children] = i + 1;
    }
    for (uint32_t i = 0; i < sides[0].count; i++) {
        const TracedNode *own = sides[0].traced[i];
        if (own && own->partner < count && positions[own->partner])
            partners[i] = positions[own->partner] - 1;
    }
}

static void pair_by_content(Arena *arena, const Node *expected, const Node *actual,
                            uint32_t *partners) {
    if (expected->count == actual->count && expected->raw.len &&
        span_equal(expected->raw, actual->raw)) {
        for (uint32_t i = 0; i < expected->count; i++)
            partners[i] = i;
        return;
    }
    g_autoptr(Bindings) none = bindings_new();
    Location location = location_of_part(SPAN(""), expected);
    Pairs pairs = diff_children(&(Diff){arena, none, SPAN(""), .keys_may_be_fresh = true},
                                &location, expected, actual);
    for (uint32_t i = 0; i < expected->count; i++)
        partners[i] = pairs.items[i].actual ? pairs.items[i].actual->position : UNPAIRED;
}

static const uint32_t *find_partners(Arena *arena, const NodePair *parents,
                                     const TracedChildren sides[2]) {
    uint32_t *partners = arena_new(arena, uint32_t, sides[0].count);
    for (uint32_t i = 0; i < sides[0].count; i++)
        partners[i] = UNPAIRED;
    if (!sides[0].count || !sides[1].count)
        return partners;
    if (!node_is_container(parents->nodes[0]))
        partners[0] = 0; // the JSON in a string
    else if (parents->traced[0] && parents->traced[0]->has_pairs)
        pair_as_traced(arena, sides, parents->traced[1], partners);
    else
        pair_by_content(arena, parents->nodes[0], parents->nodes[1], partners);
    return partners;
}

// Sets `is_taken` for each child of the new side that has a partner.
static bool is_reordered(const TracedChildren sides[2], const uint32_t *partners, bool *is_taken) {
    bool has_moved = false;
    uint32_t last = UNPAIRED;
    for (uint32_t i = 0; i < sides[0].count; i++) {
        if (partners[i] == UNPAIRED)
            continue;
        is_taken[partners[i]] = true;
        // Members have no order, but for those that repeat one name.
        has_moved |= last != UNPAIRED && partners[i] < partners[last] &&
                     (sides[0].nodes[i]->parent->kind == NODE_LIST ||
                      span_equal(sides[0].nodes[i]->key, sides[0].nodes[last]->key));
        last = i;
    }
    return has_moved;
}

NodePairs node_pair_children(Arena *arena, const NodePair *parents) {
    const TracedChildren sides[] = {children_of(arena, parents->nodes[0], parents->traced[0]),
                                    children_of(arena, parents->nodes[1], parents->traced[1])};
    const uint32_t *partners = find_partners(arena, parents, sides);
    bool *is_taken = arena_new(arena, bool, sides[1].count);
    bool has_moved = is_reordered(sides, partners, is_taken);
    NodePairs pairs = {arena_new(arena, NodePair, (size_t)sides[0].count + sides[1].count), 0};
    for (uint32_t i = 0, next = 0; i <= sides[0].count; i++) {
        uint32_t partner = i < sides[0].count ? partners[i] : sides[1].count;
        for (; partner != UNPAIRED && next < partner; next++) {
            if (!is_taken[next])
                pairs.items[pairs.count++] =
                    (NodePair){{NULL, sides[1].nodes[next]}, {NULL, sides[1].traced[next]}, false};
        }
        if (i == sides[0].count)
            break;
        NodePair *pair = &pairs.items[pairs.count++];
        *pair = (NodePair){{sides[0].nodes[i]}, {sides[0].traced[i]}, false};
        if (partner == UNPAIRED)
            continue;
        pair->nodes[1] = protobuf_read_like(arena, sides[1].nodes[partner], pair->nodes[0]);
        pair->traced[1] = sides[1].traced[partner];
        pair->has_moved = has_moved && partner != i;
    }
    return pairs;
}
