// A node of the tree that document.h describes. It lives in an arena, and owns nothing.
#pragma once

#include "core/base/arena.h"

typedef enum {
    NODE_NULL,
    NODE_BOOLEAN,
    NODE_NUMBER,
    NODE_STRING,
    NODE_BYTES,
    NODE_LIST,
    NODE_OBJECT // names may repeat
} NodeKind;

typedef enum {
    CONTENT_EMPTY,
    CONTENT_JSON,
    CONTENT_JSON_LINES,
    CONTENT_EVENTS,
    CONTENT_FORM,
    CONTENT_MULTIPART,
    CONTENT_XML,
    CONTENT_HTML,
    CONTENT_TEXT,
    CONTENT_ARCHIVE,
    CONTENT_BINARY,
    CONTENT_PROTOBUF,
    CONTENT_HEAD // headers and cookies, which are no body
} Content;

typedef struct Node {
    NodeKind kind;
    Content content;   // what it is written in
    uint32_t position; // among its parent's children
    uint32_t count;    // of its own
    Span name;         // as a person reads it, such as "ns1:order"; absent for most list items
    Span key;          // what it is known by, such as "{urn:shop}order"; mostly the name
    Span text;         // a scalar's, decoded
    // As written, with its quotes or tags: a part of the `raw` of its document's root, which is all
    // of that document's bytes. Empty, but in its place, for what the parser implied. A member of
    // an archive or the content of a part is the root of a document of its own. The bytes are a
    // copy in UTF-8 for UTF-16 with a BOM, and for XML or HTML that declares another charset.
    Span raw;
    bool is_root;
    struct Node *parent;
    // Its children. A string that holds a JSON object or array has that as its one child, a root.
    struct Node *first;
    struct Node *last;
    struct Node *next;
    struct ProtobufSource *protobuf; // NULL in any other content; see protobuf.h
} Node;

// Such as "JSON" or "an event stream".
const char *content_name(Content content);

// A node with no text yet, attached as the last child of `parent`, unless that is NULL.
Node *node_add(Arena *arena, Node *parent, NodeKind kind, Content content, Span name);

Node *node_new_root(Arena *arena, NodeKind kind, Content content, Span bytes);

// A string written as `raw`, in the same content as its parent.
Node *node_add_string(Arena *arena, Node *parent, Span name, Span text, Span raw);

static inline bool node_is_container(const Node *node) {
    return node->kind == NODE_LIST || node->kind == NODE_OBJECT;
}

// Whether a member that stands once here may be one of several with its name elsewhere.
static inline bool node_may_repeat(const Node *node) {
    return node->content == CONTENT_XML || node->content == CONTENT_PROTOBUF;
}

static inline const Node *node_root(const Node *node) {
    while (!node->is_root && node->parent)
        node = node->parent;
    return node;
}
