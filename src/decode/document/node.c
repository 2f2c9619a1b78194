#include "decode/document/node.h"

const char *content_name(Content content) {
    static const char *const names[] = {
        "no body", "JSON", "JSON Lines", "an event stream", "a form",           "multipart", "XML",
        "HTML",    "text", "an archive", "binary data",     "Protocol Buffers", "headers"};
    G_STATIC_ASSERT(G_N_ELEMENTS(names) == CONTENT_HEAD + 1);
    return names[content];
}

Node *node_add(Arena *arena, Node *parent, NodeKind kind, Content content, Span name) {
    Node *node = arena_take(arena, sizeof *node);
    *node = (Node){.kind = kind, .content = content, .name = name, .key = name, .parent = parent};
    if (parent) {
        node->position = parent->count++;
        *(parent->last ? &parent->last->next : &parent->first) = node;
        parent->last = node;
    }
    return node;
}

Node *node_new_root(Arena *arena, NodeKind kind, Content content, Span bytes) {
    Node *root = node_add(arena, NULL, kind, content, SPAN_ABSENT);
    root->raw = bytes;
    root->is_root = true;
    return root;
}

Node *node_add_string(Arena *arena, Node *parent, Span name, Span text, Span raw) {
    Node *string = node_add(arena, parent, NODE_STRING, parent->content, name);
    string->text = text;
    string->raw = raw;
    return string;
}
