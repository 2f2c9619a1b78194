#include "shape/answer_diff.h"

#include "base/terminal.h"
#include "endpoint/endpoint.h"
#include "shape/ids.h"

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

void answer_diff(AnswerDiff *diff, Arena *arena, const Answer *before, const Answer *after) {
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
    } else {
        diff->fields[diff->count++] = (FieldChange){
            SPAN("body"), before->body.ptr ? shortened(arena, before->body) : SPAN("(not kept)"),
            shortened(arena, after->body)};
    }
}
