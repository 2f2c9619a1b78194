// Headers or trailers as a document: an object of strings, whose keys are in lower case. Repeated
// headers are joined. A value's `text` is the same however a list in it is spaced or ordered.
//
// The last member is always "Set-Cookie": an object of cookies by name. Each is an object of its
// value, which has no name, and its attributes.
#pragma once

#include "decode/document/document.h"

// Content-Length keeps its value only if `counts_length`: beside a body it says nothing new.
Node *head_parse(Arena *arena, const Headers *headers, bool counts_length);

// What head_parse makes of a header that is neither repeated nor Set-Cookie. Its parent is a head
// with no other member.
Node *header_parse(Arena *arena, const Header *header, bool counts_length);

// One Set-Cookie header as a cookie, which is attached to `parent` unless that is NULL.
Node *cookie_parse(Arena *arena, Node *parent, Span header);

static inline bool node_is_cookie_value(const Node *node) {
    return node->content == CONTENT_HEAD && node->kind == NODE_STRING && !node->name.ptr;
}
