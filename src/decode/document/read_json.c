// JSON: alone, in lines, and inside a string.
#include "core/json/json.h"
#include "decode/document/readers.h"

// JSON in a string that is past either of these stays a string.
enum {
    DEEPEST_STRING = 560,
    MAX_NESTED_DOCUMENTS = 8
};

// What was unescaped is in the parser's own arena, which does not last.
static Span kept(Arena *arena, Span text, Span raw) {
    return text.ptr == raw.ptr ? text : arena_copy(arena, text);
}

static Node *add_value(Arena *arena, Node *parent, Content content, const JsonNode *json,
                       bool is_root) {
    static const NodeKind kinds[] = {
        [JSON_KIND_NULL] = NODE_NULL,     [JSON_KIND_BOOLEAN] = NODE_BOOLEAN,
        [JSON_KIND_NUMBER] = NODE_NUMBER, [JSON_KIND_STRING] = NODE_STRING,
        [JSON_KIND_ARRAY] = NODE_LIST,    [JSON_KIND_OBJECT] = NODE_OBJECT};
    Span name = kept(arena, json->key, json->raw_key);
    Node *node = node_add(arena, parent, kinds[json->kind], content, name);
    node->raw = json->raw;
    node->is_root = is_root;
    if (node->kind == NODE_STRING) {
        node->text = kept(arena, json->text, span_from(json->raw, 1));
        node_read_json(arena, node);
    } else if (!node_is_container(node)) {
        node->text = json->raw;
    }
    for (const JsonNode *child = json->first; child; child = child->next)
        add_value(arena, node, content, child, false);
    return node;
}

static Node *add_document(Arena *arena, Node *parent, Span bytes) {
    g_auto(Arena) scratch = {0};
    const JsonNode *json = json_parse(&scratch, bytes, NULL);
    if (!json)
        return NULL;
    Node *root = add_value(arena, parent, CONTENT_JSON, json, true);
    root->raw = bytes;
    return root;
}

Node *read_json(Arena *arena, Span bytes) {
    return add_document(arena, NULL, bytes);
}

Node *read_json_lines(Arena *arena, Span bytes) {
    Node *lines = node_new_root(arena, NODE_LIST, CONTENT_JSON_LINES, bytes);
    for (Span line; span_split(&bytes, '\n', &line);) {
        if (!span_trim(line).len)
            continue;
        g_auto(Arena) scratch = {0};
        const JsonNode *json = json_parse(&scratch, line, NULL);
        if (!json || !node_is_container(add_value(arena, lines, CONTENT_JSON_LINES, json, false)))
            return NULL;
    }
    return lines->count ? lines : NULL;
}

void node_read_json(Arena *arena, Node *string) {
    if (!byte_in(span_at(span_trim(string->text), 0), "{["))
        return;
    unsigned depth = 0;
    unsigned documents = 0;
    for (const Node *node = string; node; node = node->parent, depth++)
        documents += node->is_root;
    if (depth <= DEEPEST_STRING && documents < MAX_NESTED_DOCUMENTS)
        add_document(arena, string, string->text);
}
