// A body as a tree. JSON's nodes serve for forms and XML too: a field, an attribute or a child
// element is a member, and names may repeat. An element's text is a member without a key.
#pragma once

#include "core/json/json.h"
#include "decode/values/escape.h"
#include "core/message/message.h"

typedef enum {
    CONTENT_EMPTY,
    CONTENT_JSON,
    CONTENT_JSON_LINES,
    CONTENT_FORM,
    CONTENT_XML,
    CONTENT_TEXT,
    CONTENT_BINARY
} ContentKind;

typedef struct {
    ContentKind kind;
    JsonNode *root; // NULL unless it has a structure
} Tree;

// The nodes live in `arena`, and point into the body.
Tree tree_of_body(Arena *arena, const Message *message);

// The tree is read forgivingly, so it does not show a tag that is never closed.
bool xml_is_malformed(Span body);

const char *content_kind_name(ContentKind kind);

static inline JsonNode tree_leaf(Span key, Span text) {
    return (JsonNode){.kind = JSON_KIND_STRING, .key = key, .raw = text, .text = text};
}

static inline bool tree_is_container(const JsonNode *node) {
    return node->kind == JSON_KIND_ARRAY || node->kind == JSON_KIND_OBJECT;
}

// Adds children to a node in order.
typedef struct {
    JsonNode *node;
    JsonNode *last;
} Branch;

Branch branch_new(Arena *arena, JsonKind kind, Span key);
void branch_attach(Branch *branch, JsonNode *child);
void branch_add_leaf(Branch *branch, Arena *arena, Span key, Span text);

// One spelling for each value of a JSON number, exact at any size.
Span number_canonical(Arena *arena, Span number);
