#include "analyse/schema/answer_diff.h"

#include "core/base/terminal.h"
#include "decode/values/walk.h"
#include "model/endpoint/endpoint.h"
#include "model/endpoint/ids.h"

enum {
    LONGEST_SHOWN = 80,
    LONGEST_PLACE = 1024 // what lies further in is compared whole
};

typedef struct {
    AnswerDiff *diff;
    Arena *arena;
    GString *at;
} Differ;

static Span shortened(Arena *arena, Span text) {
    if (text.len <= LONGEST_SHOWN && span_is_utf8(text))
        return text;
    return arena_printf(arena, "(%zu byte%s)", text.len, plural(text.len));
}

static Span describe(Arena *arena, const JsonNode *node) {
    if (!node)
        return SPAN_ABSENT;
    if (node->kind == JSON_KIND_ARRAY)
        return arena_printf(arena, "(%zu item%s)", node->count, plural(node->count));
    if (node->kind == JSON_KIND_OBJECT)
        return arena_printf(arena, "(%zu key%s)", node->count, plural(node->count));
    return shortened(arena, node->raw);
}

static void note(Differ *differ, const JsonNode *before, const JsonNode *after) {
    AnswerDiff *diff = differ->diff;
    Span at = differ->at->len ? span_of_buffer(differ->at) : SPAN("body");
    for (size_t i = 0; i < diff->count; i++) {
        if (span_equal(diff->fields[i].at, at))
            return;
    }
    if (diff->count < MAX_CHANGED_FIELDS)
        diff->fields[diff->count++] =
            (FieldChange){arena_copy(differ->arena, at), describe(differ->arena, before),
                          describe(differ->arena, after)};
}

static void compare(Differ *differ, const JsonNode *before, const JsonNode *after);

static void compare_children(Differ *differ, const JsonNode *before, const JsonNode *after) {
    Span key = before ? before->key : after->key;
    size_t length = differ->at->len;
    if (!key.ptr || segment_looks_like_id(key) || text_looks_generated(key))
        g_string_append(differ->at, "/*");
    else
        json_pointer_append(differ->at, key);
    compare(differ, before, after);
    g_string_truncate(differ->at, length);
}

// While keys agree, which is always in arrays and nearly always in objects, no table is needed.
static void compare_lists(Differ *differ, const JsonNode *before, const JsonNode *after) {
    for (; before && after && span_equal(before->key, after->key);
         before = before->next, after = after->next)
        compare_children(differ, before, after);
    if (!before && !after)
        return;
    g_autoptr(GHashTable) unmatched = span_table_new(NULL, NULL);
    for (const JsonNode *member = before; member; member = member->next)
        g_hash_table_insert(unmatched, (void *)&member->key, (void *)member);
    for (; after; after = after->next) {
        compare_children(differ, g_hash_table_lookup(unmatched, &after->key), after);
        g_hash_table_remove(unmatched, &after->key);
    }
    for (; before; before = before->next) {
        if (g_hash_table_contains(unmatched, &before->key))
            compare_children(differ, before, NULL);
    }
}

static void compare(Differ *differ, const JsonNode *before, const JsonNode *after) {
    bool same_kind = before && after && before->kind == after->kind;
    if (same_kind && differ->at->len <= LONGEST_PLACE &&
        (before->kind == JSON_KIND_OBJECT ||
         (before->kind == JSON_KIND_ARRAY && before->count == after->count)))
        compare_lists(differ, before->first, after->first);
    else if (!same_kind || !span_equal(before->text, after->text))
        note(differ, before, after);
}

// The values at one place in an XML body, which may have many.
typedef struct {
    uint64_t hash;
    size_t count;
    Span first;
} XmlValues;

typedef struct {
    Span at;
    XmlValues sides[2]; // before and after
} XmlPlace;

typedef struct {
    Arena *arena;
    GHashTable *by_at;
    GPtrArray *places;
    GString *at;
    size_t side;
} XmlPlaces;

static const void *add_xml_value(const Value *value, void *context) {
    XmlPlaces *xml = context;
    if (!value_is_xml_field(value))
        return NULL;
    value_append_at(g_string_truncate(xml->at, 0), value);
    Span at = span_of_buffer(xml->at);
    at.len = MIN(at.len, LONGEST_PLACE);
    XmlPlace *place = g_hash_table_lookup(xml->by_at, &at);
    if (!place) {
        place = arena_new(xml->arena, XmlPlace, 1);
        place->at = arena_copy(xml->arena, at);
        g_hash_table_insert(xml->by_at, &place->at, place);
        g_ptr_array_add(xml->places, place);
    }
    XmlValues *values = &place->sides[xml->side];
    values->hash = values->hash * 31 + span_hash(value->text);
    if (!values->count++)
        values->first = arena_copy(xml->arena, shortened(xml->arena, value->text));
    return NULL;
}

static Span describe_xml(Arena *arena, XmlValues values) {
    return values.count > 1 ? arena_printf(arena, "(%zu items)", values.count) : values.first;
}

static void compare_xml(AnswerDiff *diff, Arena *arena, Span bodies[2], Message *response) {
    g_autoptr(GHashTable) by_at = span_table_new(NULL, NULL);
    g_autoptr(GPtrArray) places = g_ptr_array_new();
    g_autoptr(GString) at = g_string_new(NULL);
    for (XmlPlaces xml = {arena, by_at, places, at, 0}; xml.side < 2; xml.side++) {
        Field field = {.role = ROLE_RESPONSE,
                       .part = PART_BODY,
                       .item = NO_ITEM,
                       .message = response,
                       .bytes = &bodies[xml.side]};
        walk_field(&field, add_xml_value, &xml);
    }
    for (guint i = 0; i < places->len && diff->count < MAX_CHANGED_FIELDS; i++) {
        const XmlPlace *place = places->pdata[i];
        if (place->sides[0].hash != place->sides[1].hash)
            diff->fields[diff->count++] =
                (FieldChange){place->at, describe_xml(arena, place->sides[0]),
                              describe_xml(arena, place->sides[1])};
    }
}

void answer_diff(AnswerDiff *diff, Arena *arena, const KeptAnswer *before, const KeptAnswer *after,
                 Message *response) {
    diff->count = 0;
    // Under another status the whole body differs, and its fields would only be noise.
    if (before->status != after->status) {
        diff->fields[diff->count++] =
            (FieldChange){SPAN("status"), arena_printf(arena, "%d", before->status),
                          arena_printf(arena, "%d", after->status)};
        return;
    }
    if (before->body_hash == after->body_hash)
        return;
    const JsonNode *old_root = before->body.len ? json_parse(arena, before->body, NULL) : NULL;
    const JsonNode *new_root = old_root ? json_parse(arena, after->body, NULL) : NULL;
    if (new_root) {
        g_autoptr(GString) at = g_string_new(NULL);
        compare(&(Differ){diff, arena, at}, old_root, new_root);
        return;
    }
    if (before->body.len && after->body.len && media_type_is_xml(message_media_type(response)))
        compare_xml(diff, arena, (Span[]){before->body, after->body}, response);
    if (!diff->count) {
        diff->fields[diff->count++] = (FieldChange){
            SPAN("body"), before->body.ptr ? shortened(arena, before->body) : SPAN("(not kept)"),
            shortened(arena, after->body)};
    }
}
