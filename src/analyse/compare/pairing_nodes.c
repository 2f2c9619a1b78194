// Trees: scalars, objects, and maps whose keys are ids.
#include "analyse/compare/pairing_parts.h"

#include "core/message/placeholder.h"

enum {
    SHORTEST_RANDOM_KEY = 6,
    MAX_PLACE_DEPTH = 2 * JSON_MAX_DEPTH // JSON in a string begins to count anew
};

static bool may_be_json(Span text) {
    return byte_in(span_at(text, 0), "{[") && byte_in(text.ptr[text.len - 1], "}]");
}

static size_t depth_of(const Place *place) {
    size_t depth = 0;
    for (; place; place = place->parent)
        depth++;
    return depth;
}

static bool pair_inner_json(const Pairing *pairing, const Place *place, Span expected,
                            Span actual) {
    if (!may_be_json(expected) || !may_be_json(actual) || place->in_head ||
        depth_of(place) > MAX_PLACE_DEPTH)
        return false;
    const JsonNode *left = json_parse(pairing->arena, expected, NULL);
    const JsonNode *right = left ? json_parse(pairing->arena, actual, NULL) : NULL;
    if (right)
        pairing_nodes(pairing, place, left, right);
    return right != NULL;
}

static void pair_scalars(const Pairing *pairing, const Place *place, const JsonNode *expected,
                         const JsonNode *actual) {
    JsonNode secret;
    uint64_t number = 0;
    if (expected->kind == JSON_KIND_NUMBER &&
        span_starts_with(expected->text, SPAN(SECRET_NUMBER_PREFIX)) &&
        span_to_uint64(span_from(expected->text, strlen(SECRET_NUMBER_PREFIX)), &number)) {
        secret = *expected;
        secret.raw = secret.text = placeholder_text(pairing->arena, number);
        expected = &secret;
    }
    if (expected->kind != JSON_KIND_STRING ||
        !pair_inner_json(pairing, place, expected->text, actual->text))
        pairing->visitor->values(pairing->context, place, expected, actual);
}

void pair_entry(const Pairing *pairing, const Place *map, const JsonNode *expected,
                const JsonNode *actual) {
    Place entry = place_in(map, PLACE_ENTRY, expected->key, 0);
    Place key = place_in(&entry, PLACE_KEY, SPAN_ABSENT, 0);
    JsonNode left = tree_leaf(SPAN_ABSENT, expected->key);
    JsonNode right = tree_leaf(SPAN_ABSENT, actual->key);
    pairing->visitor->values(pairing->context, &key, &left, &right);
    pairing_nodes(pairing, &entry, expected, actual);
}

// Each entry under the key that the other side is known to use for it, with itself as `first`.
static Nodes translate_keys(const Pairing *pairing, const Place *map, Nodes entries) {
    Nodes translated = nodes_new(pairing->arena, entries.count);
    JsonNode *aliases = arena_new(pairing->arena, JsonNode, entries.count);
    for (; translated.count < entries.count; translated.count++) {
        const JsonNode *entry = entries.items[translated.count];
        Place place = place_in(map, PLACE_ENTRY, entry->key, 0);
        Place key = place_in(&place, PLACE_KEY, SPAN_ABSENT, 0);
        JsonNode *alias = &aliases[translated.count];
        *alias = (JsonNode){.key = entry->key, .first = (JsonNode *)entry};
        pairing->visitor->standing(pairing->context, &key, &alias->key);
        translated.items[translated.count] = alias;
    }
    return translated;
}

static void pair_map(const Pairing *pairing, const Place *map, Nodes expected, Nodes actual) {
    if (list_varies(pairing, map, expected.count != actual.count)) {
        Place entry = place_in(map, PLACE_ENTRY, SPAN_ABSENT, ANY_POSITION);
        pair_shapes(pairing, &entry, expected, actual);
        return;
    }
    Groups groups =
        groups_by_key(pairing->arena, translate_keys(pairing, map, expected), actual, false);
    // Unless one side's keys are among the other's, the keys are fresh and content must tell.
    if (groups.count > MAX(expected.count, actual.count)) {
        pair_lists(pairing, map, PLACE_ENTRY, expected, actual);
        return;
    }
    for (size_t i = 0; i < groups.count; i++) {
        const Nodes *sides = groups.items[i].sides;
        for (uint32_t k = 0; k < MAX(sides[EXPECTED].count, sides[ACTUAL].count); k++) {
            const JsonNode *left =
                k < sides[EXPECTED].count ? sides[EXPECTED].items[k]->first : NULL;
            const JsonNode *right = k < sides[ACTUAL].count ? sides[ACTUAL].items[k] : NULL;
            Place entry = place_in(map, PLACE_ENTRY, left ? left->key : groups.items[i].key, 0);
            if (left && right)
                pair_entry(pairing, map, left, right);
            else
                report_mismatch(pairing, &entry, left ? MISMATCH_REMOVED : MISMATCH_ADDED, left,
                                right);
        }
    }
}

static void pair_group(const Pairing *pairing, const Place *object, const Group *group) {
    Place place = place_of_member(object, group->key);
    Nodes expected = group->sides[EXPECTED];
    Nodes actual = group->sides[ACTUAL];
    if (expected.count > 1 || actual.count > 1)
        pair_lists(pairing, &place, PLACE_REPEAT, expected, actual);
    else if (expected.count && actual.count)
        pairing_nodes(pairing, &place, expected.items[0], actual.items[0]);
    else if (expected.count)
        report_mismatch(pairing, &place, MISMATCH_REMOVED, expected.items[0], NULL);
    else
        report_mismatch(pairing, &place, MISMATCH_ADDED, NULL, actual.items[0]);
}

// Nearly every pair of objects has the same plain keys in the same order.
static bool is_in_step(const JsonNode *expected, const JsonNode *actual) {
    if (expected->count != actual->count)
        return false;
    for (const JsonNode *left = expected->first, *right = actual->first; left;
         left = left->next, right = right->next) {
        if ((left != right && !span_equal(left->key, right->key)) || key_looks_like_id(left->key) ||
            (left->next && span_equal(left->key, left->next->key)))
            return false;
    }
    return true;
}

static bool is_unlike_words(Span key) {
    for (size_t i = 0; i < key.len; i++) {
        if (g_ascii_isdigit(key.ptr[i]) ||
            (g_ascii_isupper(key.ptr[i]) && g_ascii_isupper(span_at(key, i + 1))))
            return true;
    }
    return false;
}

static bool is_known_as_key(const Pairing *pairing, const Place *map, Span text) {
    Place entry = place_in(map, PLACE_ENTRY, text, 0);
    Place key = place_in(&entry, PLACE_KEY, SPAN_ABSENT, 0);
    return pairing->visitor->standing(pairing->context, &key, &text) != STANDING_PLAIN;
}

// Now and then a random key looks like a name. The keys beside it tell, and what they all hold.
static bool could_be_maps(const Pairing *pairing, const Place *place, const JsonNode *expected,
                          const JsonNode *actual) {
    const JsonNode *sides[] = {expected, actual};
    bool any_random = false;
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
        for (const JsonNode *member = sides[i]->first; member; member = member->next) {
            if (member->key.len < SHORTEST_RANDOM_KEY || member->kind != JSON_KIND_OBJECT)
                return false;
            any_random |= is_unlike_words(member->key);
        }
    }
    if (!expected->first || expected->count != actual->count)
        return false;
    // Another name at the top of a body, or of an XML element, is another answer: an error, say.
    bool is_inner_json = place->parent && expected->raw.ptr;
    return any_random || (is_inner_json && (pairing->keys_may_be_fresh ||
                                            is_known_as_key(pairing, place, expected->first->key)));
}

static void pair_objects(const Pairing *pairing, const Place *place, const JsonNode *expected,
                         const JsonNode *actual) {
    if (is_in_step(expected, actual)) {
        for (const JsonNode *left = expected->first, *right = actual->first; left;
             left = left->next, right = right->next) {
            Place member = place_of_member(place, left->key);
            pairing_nodes(pairing, &member, left, right);
        }
        return;
    }
    Arena *arena = pairing->arena;
    Nodes left = nodes_inside(arena, &expected, 1);
    Nodes right = nodes_inside(arena, &actual, 1);
    Nodes left_entries = nodes_take_entries(arena, &left);
    Nodes right_entries = nodes_take_entries(arena, &right);
    Groups groups = groups_by_key(arena, left, right, false);
    bool shares_no_name = groups.count && groups.count == left.count + right.count;
    if (shares_no_name && could_be_maps(pairing, place, expected, actual)) {
        pair_map(pairing, place, nodes_inside(arena, &expected, 1),
                 nodes_inside(arena, &actual, 1));
        return;
    }
    if (groups_are_reordered(groups, right))
        report_spelling(pairing, place, "order", SPAN_ABSENT, SPAN_ABSENT);
    for (size_t i = 0; i < groups.count; i++)
        pair_group(pairing, place, &groups.items[i]);
    if (left_entries.count || right_entries.count)
        pair_map(pairing, place, left_entries, right_entries);
}

static void pair_arrays(const Pairing *pairing, const Place *place, const JsonNode *expected,
                        const JsonNode *actual) {
    if (expected != actual) {
        pair_lists(pairing, place, PLACE_ITEM, nodes_inside(pairing->arena, &expected, 1),
                   nodes_inside(pairing->arena, &actual, 1));
        return;
    }
    Place item = place_in(place, PLACE_ITEM, SPAN_ABSENT, 0);
    for (const JsonNode *child = expected->first; child; child = child->next, item.position++)
        pairing_nodes(pairing, &item, child, child);
}

void pairing_nodes(const Pairing *pairing, const Place *place, const JsonNode *expected,
                   const JsonNode *actual) {
    if (expected->kind != actual->kind)
        report_mismatch(pairing, place, MISMATCH_TYPE, expected, actual);
    else if (expected->kind == JSON_KIND_OBJECT)
        pair_objects(pairing, place, expected, actual);
    else if (expected->kind == JSON_KIND_ARRAY)
        pair_arrays(pairing, place, expected, actual);
    else
        pair_scalars(pairing, place, expected, actual);
}
