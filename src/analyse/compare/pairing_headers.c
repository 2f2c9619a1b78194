// Headers and trailers, and the cookies among them.
#include "analyse/compare/pairing_parts.h"

#include "core/base/words.h"

// For a header that tells how the message travelled, the kind of minor difference that it makes.
static const char *transport_kind(Span name) {
    const char *framing = "Content-Length Transfer-Encoding Connection Keep-Alive Trailer";
    if (span_equal_nocase(name, SPAN("Content-Encoding")))
        return "compression";
    return word_is_among(name, framing) ? "framing" : NULL;
}

// One hash for a list of case-blind words, in any order and spacing.
static uint64_t hash_of_list(Arena *arena, Span list) {
    uint64_t sum = 0;
    for (size_t start = 0, end = 0; start < list.len; start = end + 1) {
        end = span_until(list, start, ",;");
        Span word = arena_copy(arena, span_trim(span_slice(list, start, end)));
        for (size_t i = 0; i < word.len; i++)
            ((char *)word.ptr)[i] = g_ascii_tolower(word.ptr[i]);
        sum += word.len ? span_hash(word) : 0;
    }
    return sum;
}

static bool is_respelt(Arena *arena, Span name, Span expected, Span actual) {
    const char *lists =
        "Content-Type Cache-Control Vary Allow Access-Control-Allow-Methods "
        "Access-Control-Allow-Headers Access-Control-Expose-Headers SameSite Domain";
    return !span_equal(expected, actual) && word_is_among(name, lists) &&
           hash_of_list(arena, expected) == hash_of_list(arena, actual);
}

// Either may be absent.
static void pair_texts(const Pairing *pairing, const Place *place, Span expected, Span actual) {
    JsonNode left = tree_leaf(SPAN_ABSENT, expected);
    JsonNode right = tree_leaf(SPAN_ABSENT, actual);
    if (!expected.ptr)
        report_mismatch(pairing, place, MISMATCH_ADDED, NULL, &right);
    else if (!actual.ptr)
        report_mismatch(pairing, place, MISMATCH_REMOVED, &left, NULL);
    else if (is_respelt(pairing->arena, place->key, expected, actual))
        report_spelling(pairing, place, "spelling", expected, actual);
    else
        pairing->visitor->values(pairing->context, place, &left, &right);
}

static void pair_header(const Pairing *pairing, const Place *place, Span expected, Span actual,
                        bool counts_length) {
    bool same = expected.ptr && actual.ptr && span_equal(expected, actual);
    const char *kind = same ? NULL : transport_kind(place->key);
    bool is_length = kind && span_equal_nocase(place->key, SPAN("Content-Length"));
    if (!kind || (is_length && counts_length && expected.ptr && actual.ptr))
        pair_texts(pairing, place, expected, actual);
    else if (!is_length || !expected.ptr || !actual.ptr)
        report_spelling(pairing, place, kind, expected, actual);
}

static Span joined(Arena *arena, Nodes nodes) {
    if (nodes.count <= 1)
        return nodes.count ? nodes.items[0]->text : SPAN_ABSENT;
    GString *text = g_string_new(NULL);
    for (uint32_t i = 0; i < nodes.count; i++)
        span_append(g_string_append(text, i ? ", " : ""), nodes.items[i]->text);
    return arena_adopt(arena, text);
}

static JsonNode *read_cookie_pair(Arena *arena, Span pair) {
    Span name;
    span_split(&pair, '=', &name);
    JsonNode *node = arena_new(arena, JsonNode, 1);
    *node = tree_leaf(span_trim(name), pair.ptr ? span_trim(pair) : SPAN(""));
    return node;
}

// A cookie is a leaf under its name, whose `raw` is its value as written. It also has its
// attributes as children.
static const JsonNode *read_cookie(Arena *arena, Span header) {
    Span pair;
    span_split(&header, ';', &pair);
    Branch cookie = {read_cookie_pair(arena, pair), NULL};
    Span value = cookie.node->raw;
    bool quoted = value.len >= 2 && value.ptr[0] == '"' && value.ptr[value.len - 1] == '"';
    value = quoted ? span_slice(value, 1, value.len - 1) : value;
    bool backslashed = quoted && span_find_byte(value, '\\') != SPAN_NOT_FOUND;
    cookie.node->text = unescape(arena, backslashed ? ESCAPING_JSON : ESCAPING_PERCENT, value);
    while (span_split(&header, ';', &pair)) {
        if (span_trim(pair).len)
            branch_attach(&cookie, read_cookie_pair(arena, pair));
    }
    return cookie.node;
}

static Nodes read_cookies(Arena *arena, Nodes headers) {
    Nodes cookies = nodes_new(arena, headers.count);
    for (; cookies.count < headers.count; cookies.count++)
        cookies.items[cookies.count] = read_cookie(arena, headers.items[cookies.count]->text);
    return cookies;
}

static void pair_cookie(const Pairing *pairing, const Place *place, const JsonNode *expected,
                        const JsonNode *actual) {
    if (!expected || !actual) {
        report_mismatch(pairing, place, expected ? MISMATCH_REMOVED : MISMATCH_ADDED, expected,
                        actual);
        return;
    }
    Arena *arena = pairing->arena;
    pairing->visitor->values(pairing->context, place, expected, actual);
    Groups groups = groups_by_key(arena, nodes_inside(arena, &expected, 1),
                                  nodes_inside(arena, &actual, 1), true);
    for (size_t i = 0; i < groups.count; i++) {
        Place attribute = place_in(place, PLACE_DETAIL, groups.items[i].key, 0);
        pair_texts(pairing, &attribute, joined(arena, groups.items[i].sides[EXPECTED]),
                   joined(arena, groups.items[i].sides[ACTUAL]));
    }
}

static void pair_cookies(const Pairing *pairing, const Place *header, const Group *group) {
    Arena *arena = pairing->arena;
    Groups cookies = groups_by_key(arena, read_cookies(arena, group->sides[EXPECTED]),
                                   read_cookies(arena, group->sides[ACTUAL]), false);
    for (size_t i = 0; i < cookies.count; i++) {
        Place place = place_in(header, PLACE_DETAIL, cookies.items[i].key, 0);
        const Nodes *sides = cookies.items[i].sides;
        for (uint32_t k = 0; k < MAX(sides[EXPECTED].count, sides[ACTUAL].count); k++)
            pair_cookie(pairing, &place,
                        k < sides[EXPECTED].count ? sides[EXPECTED].items[k] : NULL,
                        k < sides[ACTUAL].count ? sides[ACTUAL].items[k] : NULL);
    }
}

static bool is_set_cookie(Span name) {
    return span_equal_nocase(name, SPAN("Set-Cookie"));
}

static bool is_in_step(const Headers *expected, const Headers *actual) {
    if (expected->count != actual->count)
        return false;
    for (size_t i = 0; i < expected->count; i++) {
        Span name = expected->items[i].name;
        if (!span_equal(name, actual->items[i].name) || is_set_cookie(name) ||
            (i && span_equal(name, expected->items[i - 1].name)))
            return false;
    }
    return true;
}

// HTTP/2's pseudo-headers, which a HAR file lists, are no part of an answer.
static Nodes leaves_of(Arena *arena, const Headers *headers) {
    Nodes nodes = nodes_new(arena, headers->count);
    JsonNode *leaves = arena_new(arena, JsonNode, headers->count);
    for (size_t i = 0; i < headers->count; i++) {
        Span value = headers->items[i].value;
        leaves[i] = tree_leaf(headers->items[i].name, value.ptr ? value : SPAN(""));
        if (span_at(leaves[i].key, 0) != ':')
            nodes.items[nodes.count++] = &leaves[i];
    }
    return nodes;
}

static void pair_group(const Pairing *pairing, const Place *place, const Group *group,
                       bool counts_length) {
    Nodes expected = group->sides[EXPECTED];
    Nodes actual = group->sides[ACTUAL];
    if (expected.count && actual.count && !span_equal(group->key, actual.items[0]->key))
        report_spelling(pairing, place->parent, "case", group->key, actual.items[0]->key);
    if (is_set_cookie(group->key)) {
        pair_cookies(pairing, place, group);
        return;
    }
    Span left = joined(pairing->arena, expected);
    Span right = joined(pairing->arena, actual);
    if (expected.count != actual.count && left.ptr && right.ptr && span_equal(left, right))
        report_spelling(pairing, place, "spelling", SPAN_ABSENT, SPAN_ABSENT);
    pair_header(pairing, place, left, right, counts_length);
}

void pair_headers(const Pairing *pairing, Span where, const Headers *expected,
                  const Headers *actual, bool counts_length) {
    Place head = {.kind = PLACE_PART, .key = where, .in_head = true};
    if (is_in_step(expected, actual)) {
        for (size_t i = 0; i < expected->count; i++) {
            Place place = place_in(&head, PLACE_NAME, expected->items[i].name, 0);
            Span left = expected->items[i].value;
            Span right = actual->items[i].value;
            if (left.len || right.len)
                pair_header(pairing, &place, left.ptr ? left : SPAN(""),
                            right.ptr ? right : SPAN(""), counts_length);
        }
        return;
    }
    Arena *arena = pairing->arena;
    Nodes right = leaves_of(arena, actual);
    Groups groups = groups_by_key(arena, leaves_of(arena, expected), right, true);
    if (groups_are_reordered(groups, right))
        report_spelling(pairing, &head, "order", SPAN_ABSENT, SPAN_ABSENT);
    for (size_t i = 0; i < groups.count; i++) {
        Place place = place_in(&head, PLACE_NAME, groups.items[i].key, 0);
        pair_group(pairing, &place, &groups.items[i], counts_length);
    }
}
