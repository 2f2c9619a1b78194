#include "analyse/diff/diff.h"

#include "core/json/json.h"
#include "core/message/placeholder.h"
#include "decode/document/head.h"
#include "decode/document/protobuf.h"

enum {
    SHORTEST_RANDOM_KEY = 6,
    LONGEST_EXPONENT = 18,
    MOST_IN_STEP = 32 // members, among which a repeat is looked for without a table
};

typedef struct {
    const Diff *diff;
    const Location *location;
    Pairs pairs;
} Pairing;

// The members of both sides that have one key.
typedef struct {
    Nodes sides[2];
} KeyGroup;

static void nodes_add(Arena *arena, Nodes *nodes, const Node *node) {
    nodes->items = arena_grow(arena, nodes->items, nodes->count, sizeof(const Node *));
    nodes->items[nodes->count++] = node;
}

static Nodes children_of(Arena *arena, const Node *node) {
    Nodes nodes = {arena_new(arena, const Node *, node->count), 0};
    for (const Node *child = node->first; child; child = child->next)
        nodes.items[nodes.count++] = child;
    return nodes;
}

static Pair *add_pair(Pairing *pairing, const Location *parent, LocationKind kind, size_t position,
                      const Node *expected, const Node *actual) {
    g_assert(expected || actual);
    if (expected && actual)
        actual = protobuf_read_like(pairing->diff->arena, actual, expected);
    Pair *pair = &pairing->pairs.items[expected ? expected->position : pairing->pairs.count++];
    *pair = (Pair){location_of_item(parent, kind, expected ?: actual, position), expected, actual,
                   .after = NULL};
    return pair;
}

// Elements with other tags, or an element and a text, are not one thing that has changed.
static void part_unlike(Alignment *alignment, Nodes expected, Nodes actual) {
    for (uint32_t i = 0; i < expected.count; i++) {
        uint32_t partner = alignment->partners[i];
        if (partner != UNPAIRED &&
            !span_equal(expected.items[i]->key, actual.items[partner]->key)) {
            alignment->taken[partner] = false;
            alignment->partners[i] = UNPAIRED;
        }
    }
}

// Equal bytes can still name other things, once an id has been renamed.
static bool stays_in_place(const Diff *diff, const Node *expected, const Node *actual) {
    return expected->content == CONTENT_HTML
               ? expected->raw.len && span_equal(expected->raw, actual->raw)
               : !diff->needs_sure && diff_is_unchanged(diff, expected, actual);
}

static Alignment align_nodes(const Diff *diff, const Location *list, LocationKind kind,
                             Nodes expected, Nodes actual) {
    bool in_place = expected.count == actual.count;
    for (uint32_t i = 0; in_place && expected.count > 1 && i < expected.count; i++)
        in_place =
            kind != LOCATION_ENTRY && stays_in_place(diff, expected.items[i], actual.items[i]);
    if (in_place)
        return align_in_place(diff->arena, expected.count);
    if (expected.count && actual.count)
        return traits_align(diff, list, kind, expected, actual);
    Alignment alignment = {arena_new(diff->arena, uint32_t, expected.count),
                           arena_new(diff->arena, bool, actual.count), NULL, false};
    for (uint32_t i = 0; i < expected.count; i++)
        alignment.partners[i] = UNPAIRED;
    return alignment;
}

static void pair_list_items(Pairing *pairing, const Location *list, LocationKind kind,
                            Nodes expected, Nodes actual) {
    if (expected.count && actual.count && expected.items[0] == actual.items[0]) {
        for (uint32_t i = expected.count; i-- > 0;)
            add_pair(pairing, list, kind, i, expected.items[i], expected.items[i])->is_sure = true;
        return;
    }
    Alignment alignment = align_nodes(pairing->diff, list, kind, expected, actual);
    if (kind == LOCATION_ITEM)
        part_unlike(&alignment, expected, actual);
    const Node **partners = arena_new(pairing->diff->arena, const Node *, actual.count);
    Pair *moved = NULL;
    for (uint32_t i = expected.count, lowest = UNPAIRED; i-- > 0;) {
        uint32_t partner = alignment.partners[i];
        Pair *pair = add_pair(pairing, list, kind, i, expected.items[i],
                              partner == UNPAIRED ? NULL : actual.items[partner]);
        pair->is_resized = expected.count != actual.count;
        if (partner == UNPAIRED)
            continue;
        pair->is_sure = !alignment.sure || alignment.sure[i];
        partners[partner] = expected.items[i];
        moved = partner > lowest ? pair : moved;
        lowest = MIN(lowest, partner);
    }
    if (moved && alignment.needs_move && kind != LOCATION_ENTRY)
        moved->has_moved = true;
    const Node *after = NULL;
    for (uint32_t i = 0; i < actual.count; i++) {
        after = partners[i] ?: after;
        if (alignment.taken[i])
            continue;
        Pair *pair = add_pair(pairing, list, kind, i, NULL, actual.items[i]);
        pair->is_resized = expected.count != actual.count;
        pair->after = after;
    }
}

// An entry is looked for under the key that the actual side is known to use for it.
static Span actual_key(const Pairing *pairing, const Node *entry) {
    Location place = location_of_item(pairing->location, LOCATION_ENTRY, entry, 0);
    Location key = location_of_key(&place);
    const Variable *known = diff_known(pairing->diff, &key, entry->key);
    return known ? known->own : entry->key;
}

// Of KeyGroup, in order of first appearance.
static GPtrArray *group_by_key(const Pairing *pairing, const Nodes sides[2], bool are_entries) {
    Arena *arena = pairing->diff->arena;
    g_autoptr(GHashTable) by_key = span_table_new(NULL, NULL);
    GPtrArray *groups = g_ptr_array_new();
    for (int side = 0; side < 2; side++) {
        for (uint32_t i = 0; i < sides[side].count; i++) {
            const Node *node = sides[side].items[i];
            Span *key = arena_new(arena, Span, 1);
            *key = are_entries && side == 0 ? actual_key(pairing, node) : node->key;
            KeyGroup *group = g_hash_table_lookup(by_key, key);
            if (!group) {
                g_ptr_array_add(groups, group = arena_new(arena, KeyGroup, 1));
                g_hash_table_insert(by_key, key, group);
            }
            nodes_add(arena, &group->sides[side], node);
        }
    }
    return groups;
}

static const Node *nth(Nodes nodes, uint32_t position) {
    return position < nodes.count ? nodes.items[position] : NULL;
}

static void pair_entries(Pairing *pairing, const Nodes sides[2]) {
    g_autoptr(GPtrArray) groups = group_by_key(pairing, sides, true);
    // Unless one side's keys are among the other's, the keys are fresh and content must tell.
    if (groups->len > MAX(sides[0].count, sides[1].count)) {
        pair_list_items(pairing, pairing->location, LOCATION_ENTRY, sides[0], sides[1]);
        return;
    }
    for (guint i = 0; i < groups->len; i++) {
        const Nodes *same = ((KeyGroup *)groups->pdata[i])->sides;
        for (uint32_t k = 0; k < MAX(same[0].count, same[1].count); k++) {
            Pair *pair = add_pair(pairing, pairing->location, LOCATION_ENTRY, 0, nth(same[0], k),
                                  nth(same[1], k));
            pair->is_resized = sides[0].count != sides[1].count;
            pair->is_sure = true;
        }
    }
}

static bool is_unlike_words(Span key) {
    for (size_t i = 0; i < key.len; i++) {
        if (g_ascii_isdigit(key.ptr[i]) ||
            (g_ascii_isupper(key.ptr[i]) && g_ascii_isupper(span_at(key, i + 1))))
            return true;
    }
    return false;
}

// Now and then a random key looks like a name. The keys beside it tell, and what they all hold.
static bool could_be_maps(const Pairing *pairing, const Node *expected, const Node *actual) {
    const Diff *diff = pairing->diff;
    if (expected->content != CONTENT_JSON || !expected->first || expected->count != actual->count)
        return false;
    bool any_random = false;
    for (int side = 0; side < 2; side++) {
        for (const Node *member = (side ? actual : expected)->first; member;
             member = member->next) {
            if (member->key.len < SHORTEST_RANDOM_KEY || member->kind != NODE_OBJECT)
                return false;
            any_random |= is_unlike_words(member->key);
        }
    }
    Location entry = location_of_item(pairing->location, LOCATION_ENTRY, expected->first, 0);
    Location key = location_of_key(&entry);
    // Another name at the top of a body is another answer: an error, say.
    return any_random || (pairing->location->parent &&
                          (diff->keys_may_be_fresh || diff_known(diff, &key, entry.name) ||
                           (diff->varies && diff->varies(&key, diff->context))));
}

// A header's name is no data, and nor is a tag or an attribute.
static bool is_entry(const Node *member) {
    bool has_fixed_keys = member->content == CONTENT_HTML || member->content == CONTENT_XML ||
                          (member->content == CONTENT_HEAD && member->kind == NODE_STRING);
    return !has_fixed_keys && member_looks_like_id(member);
}

static const Node *find_key(const Node *member, Span key) {
    while (member && !span_equal(member->key, key))
        member = member->next;
    return member;
}

// A cookie's name may end in random letters, which look like no id.
static bool has_fresh_name(const Node *cookie, const Node *own, const Node *other) {
    if (cookie->content != CONTENT_HEAD || !cookie->first || !node_is_cookie_value(cookie->first) ||
        own->count > MOST_IN_STEP || other->count > MOST_IN_STEP ||
        find_key(other->first, cookie->key))
        return false;
    size_t end = cookie->key.len;
    while (end && g_ascii_isalnum(cookie->key.ptr[end - 1]))
        end--;
    const Node *twin = end ? other->first : NULL;
    while (twin && !(twin->key.len == cookie->key.len && !find_key(own->first, twin->key) &&
                     span_starts_with(twin->key, span_slice(cookie->key, 0, end))))
        twin = twin->next;
    return twin != NULL;
}

// Nearly every pair of objects has the same plain keys in the same order.
static bool pair_in_step(Pairing *pairing, const Node *expected, const Node *actual) {
    if (expected->count != actual->count ||
        actual->count > (node_may_repeat(expected) ? 1 : MOST_IN_STEP))
        return false;
    for (const Node *left = expected->first, *right = actual->first; left;
         left = left->next, right = right->next) {
        if (!span_equal(left->key, right->key) || is_entry(left) || find_key(left->next, left->key))
            return false;
        add_pair(pairing, pairing->location, LOCATION_MEMBER, 0, left, right);
    }
    return true;
}

static void pair_members(Pairing *pairing, const Node *expected, const Node *actual) {
    Arena *arena = pairing->diff->arena;
    Nodes named[2] = {{0}};
    Nodes entries[2] = {{0}};
    for (int side = 0; side < 2; side++) {
        const Node *own = side ? actual : expected;
        for (const Node *member = own->first; member; member = member->next) {
            bool is_data =
                is_entry(member) || has_fresh_name(member, own, side ? expected : actual);
            nodes_add(arena, is_data ? &entries[side] : &named[side], member);
        }
    }
    g_autoptr(GPtrArray) groups = group_by_key(pairing, named, false);
    if (groups->len && groups->len == named[0].count + named[1].count &&
        could_be_maps(pairing, expected, actual)) {
        pair_entries(pairing, (Nodes[]){children_of(arena, expected), children_of(arena, actual)});
        return;
    }
    for (guint i = 0, last = 0; i < groups->len; i++) {
        const Nodes *same = ((KeyGroup *)groups->pdata[i])->sides;
        if (same[0].count && same[1].count) {
            pairing->pairs.keys_are_reordered |= same[1].items[0]->position < last;
            last = same[1].items[0]->position;
        }
        if (same[0].count <= 1 && same[1].count <= 1) {
            add_pair(pairing, pairing->location, LOCATION_MEMBER, 0, nth(same[0], 0),
                     nth(same[1], 0));
            continue;
        }
        Location *list = arena_new(arena, Location, 1);
        *list = location_of_item(pairing->location, LOCATION_MEMBER,
                                 nth(same[0], 0) ?: nth(same[1], 0), 0);
        pair_list_items(pairing, list, LOCATION_REPEAT, same[0], same[1]);
    }
    if (entries[0].count || entries[1].count)
        pair_entries(pairing, entries);
}

Pairs diff_children(const Diff *diff, const Location *location, const Node *expected,
                    const Node *actual) {
    Pairing pairing = {
        diff,
        location,
        {arena_new(diff->arena, Pair, expected->count + actual->count), expected->count, false}};
    if (expected->kind == NODE_LIST)
        pair_list_items(&pairing, location, LOCATION_ITEM, children_of(diff->arena, expected),
                        children_of(diff->arena, actual));
    else if (!pair_in_step(&pairing, expected, actual))
        pair_members(&pairing, expected, actual);
    return pairing.pairs;
}

bool nodes_are_alike(const Node *a, const Node *b) {
    return a->kind == b->kind && a->content == b->content;
}

// Random bytes are text now and then. A placeholder makes words of what is around it.
bool nodes_are_bytes(const Node *a, const Node *b) {
    bool has_bytes = a->kind == NODE_BYTES || b->kind == NODE_BYTES;
    return has_bytes && a->is_root && (a->kind == NODE_BYTES || a->content == CONTENT_TEXT) &&
           (b->kind == NODE_BYTES || b->content == CONTENT_TEXT) && !holds_placeholder(a->raw) &&
           !holds_placeholder(b->raw);
}

// 2.50 and 25e-1 are both 25e-1.
static char *plain_number(Span number) {
    size_t mantissa_end = span_until(number, 0, "eE");
    g_autofree char *written = g_strndup(number.ptr, number.len);
    if (number.len - mantissa_end > LONGEST_EXPONENT)
        return g_steal_pointer(&written);
    int64_t exponent =
        mantissa_end < number.len ? g_ascii_strtoll(written + mantissa_end + 1, NULL, 10) : 0;
    g_autoptr(GString) digits = g_string_new(NULL);
    for (size_t i = 0, dot = span_until(number, 0, "."); i < mantissa_end; i++) {
        exponent -= i > dot;
        if (g_ascii_isdigit(written[i]) && (digits->len || written[i] != '0'))
            g_string_append_c(digits, written[i]);
    }
    for (; digits->len && digits->str[digits->len - 1] == '0'; exponent++)
        g_string_truncate(digits, digits->len - 1);
    return digits->len ? g_strdup_printf("%s%se%" G_GINT64_FORMAT, written[0] == '-' ? "-" : "",
                                         digits->str, exponent)
                       : g_strdup("0");
}

bool nodes_are_equal(const Node *a, const Node *b) {
    if (span_equal(a->text, b->text))
        return true;
    if (a->kind != NODE_NUMBER || !json_is_number(a->text) || !json_is_number(b->text))
        return false;
    g_autofree char *left = plain_number(a->text);
    g_autofree char *right = plain_number(b->text);
    return strcmp(left, right) == 0;
}
