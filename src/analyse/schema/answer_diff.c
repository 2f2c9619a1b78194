#include "analyse/schema/answer_diff.h"

#include "analyse/diff/diff.h"
#include "core/base/terminal.h"
#include "core/message/status.h"

enum {
    LONGEST_SHOWN = 80,
    LONGEST_PLACE = 1024 // what lies further in is compared whole
};

typedef struct {
    AnswerDiff *result;
    Diff diff;
    GString *at;
} AnswerWalk;

static Span shortened(Arena *arena, Span text) {
    if (text.len <= LONGEST_SHOWN && span_is_utf8(text))
        return text;
    return arena_printf(arena, "(%zu byte%s)", text.len, plural(text.len));
}

static Span counted(Arena *arena, size_t count, const char *noun) {
    return arena_printf(arena, "(%zu %s%s)", count, noun, plural(count));
}

static Span describe(Arena *arena, const Node *node) {
    if (!node)
        return SPAN_ABSENT;
    if (node_is_container(node))
        return counted(arena, node->count, node->kind == NODE_LIST ? "item" : "key");
    return shortened(arena, node->content == CONTENT_JSON ? node->raw : node->text);
}

// The members of `parent` that have this key.
static Span describe_repeats(Arena *arena, const Node *parent, Span key) {
    const Node *found = NULL;
    size_t count = 0;
    for (const Node *member = parent->first; member; member = member->next) {
        if (span_equal(member->key, key) && !count++)
            found = member;
    }
    return count > 1 ? counted(arena, count, "item") : describe(arena, found);
}

// The entry for the place at hand, for the caller to fill; NULL if it has one, or there is no room.
static FieldChange *new_field(const AnswerWalk *walk) {
    AnswerDiff *result = walk->result;
    Span at = walk->at->len ? span_of_buffer(walk->at) : SPAN("body");
    for (size_t i = 0; i < result->count; i++) {
        if (span_equal(result->fields[i].at, at))
            return NULL;
    }
    if (result->count == MAX_CHANGED_FIELDS)
        return NULL;
    result->fields[result->count].at = arena_copy(walk->diff.arena, at);
    return &result->fields[result->count++];
}

static void compare(AnswerWalk *walk, const Location *location, const Node *before,
                    const Node *after);

// The later answer is the expected side, so that fields come in its order.
static void compare_children(AnswerWalk *walk, const Location *location, const Node *before,
                             const Node *after) {
    Pairs pairs = diff_children(&walk->diff, location, after, before);
    size_t length = walk->at->len;
    for (const Pair *pair = pairs.items; pair < pairs.items + pairs.count; pair++) {
        const Node *node = pair->location.node;
        if (pair->location.kind == LOCATION_ENTRY)
            g_string_append(walk->at, "/*");
        else if (node->name.ptr)
            json_pointer_append(walk->at, node->name);
        bool is_regrouped =
            pair->location.kind == LOCATION_REPEAT && (pair->is_resized || pair->has_moved);
        bool is_rekeyed = pair->actual && !span_equal(pair->actual->key, node->key);
        FieldChange *field = is_regrouped ? new_field(walk) : NULL;
        if (field) {
            field->before = describe_repeats(walk->diff.arena, before, node->key);
            field->after = describe_repeats(walk->diff.arena, after, node->key);
        } else if (!is_regrouped) {
            compare(walk, &pair->location, is_rekeyed ? NULL : pair->actual, pair->expected);
        }
        g_string_truncate(walk->at, length);
    }
}

// Only the names of the fields are wanted, so items need no alignment.
static void compare_items(AnswerWalk *walk, const Location *location, const Node *before,
                          const Node *after) {
    size_t length = walk->at->len;
    g_string_append(walk->at, "/*");
    for (before = before->first, after = after->first; before && after;
         before = before->next, after = after->next) {
        Location item = location_of_item(location, LOCATION_ITEM, after, after->position);
        compare(walk, &item, before, after);
    }
    g_string_truncate(walk->at, length);
}

static void compare(AnswerWalk *walk, const Location *location, const Node *before,
                    const Node *after) {
    bool are_alike = before && after && nodes_are_alike(before, after);
    if (are_alike && span_equal(before->raw, after->raw))
        return;
    bool goes_in = are_alike && walk->at->len <= LONGEST_PLACE;
    if (goes_in && before->kind == NODE_OBJECT) {
        compare_children(walk, location, before, after);
    } else if (goes_in && before->kind == NODE_LIST && before->count == after->count) {
        compare_items(walk, location, before, after);
    } else if (!are_alike || node_is_container(before) || !span_equal(before->text, after->text)) {
        FieldChange *field = new_field(walk);
        if (field) {
            field->before = describe(walk->diff.arena, before);
            field->after = describe(walk->diff.arena, after);
        }
    }
}

// NULL unless it is JSON, whatever its label, or XML.
static const Node *parse_fields(Arena *arena, Span body, const Message *response) {
    bool is_xml = media_type_is_xml(message_media_type(response));
    Span type =
        is_xml ? headers_find(&response->headers, SPAN("Content-Type")) : SPAN("application/json");
    const Node *root = body.len ? document_parse(arena, type, body, 0) : NULL;
    return root && (root->content == CONTENT_JSON || root->content == CONTENT_XML) ? root : NULL;
}

void answer_diff(AnswerDiff *diff, Arena *arena, const KeptAnswer *before, const KeptAnswer *after,
                 const Message *response) {
    diff->count = 0;
    // Under another status the whole body differs, and its fields would only be noise.
    if (before->status != after->status) {
        diff->fields[diff->count++] = (FieldChange){
            SPAN("status"), arena_printf(arena, "%s", status_name(before->status).text),
            arena_printf(arena, "%s", status_name(after->status).text)};
        return;
    }
    if (before->body_hash == after->body_hash)
        return;
    const Node *old_root = parse_fields(arena, before->body, response);
    const Node *new_root = old_root ? parse_fields(arena, after->body, response) : NULL;
    if (!new_root) {
        diff->fields[diff->count++] = (FieldChange){
            SPAN("body"), before->body.ptr ? shortened(arena, before->body) : SPAN("(not kept)"),
            shortened(arena, after->body)};
        return;
    }
    g_autoptr(GString) at = g_string_new(NULL);
    g_autoptr(Bindings) none = bindings_new();
    Location root = location_of_part(SPAN("response.body"), new_root);
    compare(&(AnswerWalk){diff, {arena, none, .path = SPAN("")}, at}, &root, old_root, new_root);
}
