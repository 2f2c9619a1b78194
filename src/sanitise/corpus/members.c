#include "sanitise/corpus/members.h"

#include "core/base/error.h"

#include <math.h>

// Far past any recording, and small enough that sums of times cannot overflow.
static const uint64_t MOST_MILLISECONDS = 1000000000000000;

void members_refuse(const Members *members, const char *key, const char *expected) {
    if (!*members->fault)
        g_set_error(members->fault, OFCAP_ERROR, OFCAP_ERROR_FAILED, "`%s%s` should be %s",
                    members->prefix, key, expected);
}

static inline size_t slot_of(Span key) {
    size_t first = (uint8_t)span_at(key, 0);
    return (first * 7 + (uint8_t)span_at(key, key.len - 1) * 3U + key.len * 13) % MEMBER_SLOTS;
}

void members_open(Members *members, const JsonNode *object, Arena *arena, GError **fault) {
    *members = (Members){object, "", arena, .fault = fault};
    for (const JsonNode *node = object ? object->first : NULL; node; node = node->next)
        members->slots[slot_of(node->key)] = node;
}

const JsonNode *members_find(const Members *members, const char *key) {
    Span wanted = span_of_string(key);
    const JsonNode *node = members->slots[slot_of(wanted)];
    return !node || span_equal_short(node->key, wanted) ? node
                                                        : json_member(members->object, wanted);
}

const Members *members_of(Members *inner, const Members *parent, const JsonNode *node,
                          const char *prefix) {
    bool is_object = node->kind == JSON_KIND_OBJECT;
    if (!is_object) {
        g_autofree char *key = g_strndup(prefix, strlen(prefix) - 1);
        members_refuse(parent, key, "an object");
    }
    members_open(inner, is_object ? node : NULL, parent->arena, parent->fault);
    inner->prefix = prefix;
    return inner;
}

const JsonNode *member(const Members *members, const char *key, JsonKind kind, Presence presence) {
    static const char *const kinds[] = {
        [JSON_KIND_BOOLEAN] = "true or false", [JSON_KIND_NUMBER] = "a number",
        [JSON_KIND_STRING] = "a string",       [JSON_KIND_ARRAY] = "an array",
        [JSON_KIND_OBJECT] = "an object",
    };
    const JsonNode *node = members_find(members, key);
    if (node && node->kind == kind)
        return node;
    if (!node && !*members->fault)
        g_set_error(members->fault, OFCAP_ERROR, OFCAP_ERROR_FAILED, "the field `%s%s` is missing",
                    members->prefix, key);
    if (node && (node->kind != JSON_KIND_NULL || presence == REQUIRED))
        members_refuse(members, key, kinds[kind]);
    return NULL;
}

const JsonNode *member_items(const Members *members, const char *key) {
    const JsonNode *array = member(members, key, JSON_KIND_ARRAY, REQUIRED);
    return array ? array->first : NULL;
}

bool member_bool(const Members *members, const char *key) {
    const JsonNode *node = member(members, key, JSON_KIND_BOOLEAN, REQUIRED);
    return node && span_equal(node->raw, SPAN("true"));
}

uint64_t member_count(const Members *members, const char *key) {
    const JsonNode *node = member(members, key, JSON_KIND_NUMBER, REQUIRED);
    uint64_t count = 0;
    if (node && !span_to_uint64(node->raw, &count))
        members_refuse(members, key, "a whole number");
    return count;
}

int64_t member_count_or_null(const Members *members, const char *key) {
    if (!member(members, key, JSON_KIND_NUMBER, NULLABLE))
        return -1;
    uint64_t count = member_count(members, key);
    if (count > INT32_MAX)
        members_refuse(members, key, "a smaller number");
    return (int64_t)MIN(count, INT32_MAX);
}

int64_t member_microseconds(const Members *members, const char *key, Presence presence) {
    const JsonNode *node = member(members, key, JSON_KIND_NUMBER, presence);
    if (!node)
        return -1;
    // As written, the digits are exact where a double would round.
    size_t point = node->raw.len - MIN(node->raw.len, sizeof ".000" - 1);
    uint64_t whole = 0;
    uint64_t fraction = 0;
    if (node->raw.ptr[point] == '.' && span_to_uint64(span_slice(node->raw, 0, point), &whole) &&
        span_to_uint64(span_from(node->raw, point + 1), &fraction) && whole <= MOST_MILLISECONDS)
        return (int64_t)(whole * 1000 + fraction);
    // A member's number is followed by a byte of its object, which ends the reading.
    double milliseconds = g_ascii_strtod(node->raw.ptr, NULL);
    if (milliseconds >= 0 && milliseconds <= (double)MOST_MILLISECONDS)
        return llround(milliseconds * 1000);
    members_refuse(members, key, "a number of milliseconds, from 0");
    return -1;
}

int64_t member_time(const Members *members, const char *key) {
    Span text = member_text(members, key, REQUIRED);
    g_autoptr(GDateTime) time = text.ptr ? g_date_time_new_from_iso8601(text.ptr, NULL) : NULL;
    if (time)
        return g_date_time_to_unix(time) * G_USEC_PER_SEC + g_date_time_get_microsecond(time);
    members_refuse(members, key, "an RFC 3339 time");
    return 0;
}

Span member_text(const Members *members, const char *key, Presence presence) {
    const JsonNode *node = member(members, key, JSON_KIND_STRING, presence);
    return node ? arena_copy(members->arena, node->text) : SPAN_ABSENT;
}

int member_choice(const Members *members, const char *key, const char *const *words,
                  Presence presence) {
    const JsonNode *node = member(members, key, JSON_KIND_STRING, presence);
    if (!node)
        return -1;
    for (int i = 0; words[i]; i++) {
        if (span_equal(node->text, span_of_string(words[i])))
            return i;
    }
    g_autofree char *list = g_strjoinv(", ", (char **)words);
    g_autofree char *expected = g_strconcat("one of: ", list, NULL);
    members_refuse(members, key, expected);
    return -1;
}

Span members_latin1(const Members *members, const char *key, const JsonNode *node) {
    if (!node)
        return SPAN_ABSENT;
    if (span_is_ascii(node->text))
        return arena_copy(members->arena, node->text);
    char *bytes = arena_alloc(members->arena, node->text.len + 1);
    size_t len = 0;
    for (size_t at = 0; at < node->text.len; at++) {
        unsigned code = (uint8_t)node->text.ptr[at];
        if (code == 0xc2 || code == 0xc3)
            code = (code & 3) << 6 | ((uint8_t)span_at(node->text, ++at) & 0x3fU);
        else if (code >= 0x80)
            members_refuse(members, key, "Latin-1 text, with no character past U+00FF");
        bytes[len++] = (char)code;
    }
    return (Span){bytes, len};
}

Span members_base64(const Members *members, const char *key, const JsonNode *node) {
    if (!node)
        return SPAN_ABSENT;
    Span text = node->text;
    guchar *bytes = arena_alloc(members->arena, text.len / 4 * 3 + 3);
    int state = 0;
    unsigned save = 0;
    size_t len = g_base64_decode_step(text.ptr, text.len, bytes, &state, &save);
    // GLib passes over what is not base64, which shows in the length.
    if (state || (len + 2) / 3 * 4 != text.len)
        members_refuse(members, key, "base64");
    return (Span){(const char *)bytes, len};
}
