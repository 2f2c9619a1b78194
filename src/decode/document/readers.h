// A reader for each kind of body; private to document/. Each gives a tree in `arena`, or NULL if
// the bytes are not of its kind or pass one of its limits.
#pragma once

#include "decode/document/node.h"

Node *read_json(Arena *arena, Span bytes);
Node *read_json_lines(Arena *arena, Span bytes);
Node *read_events(Arena *arena, Span bytes);
Node *read_form(Arena *arena, Span bytes);

// These two take UTF-8, whatever the text declares.
Node *read_xml(Arena *arena, Span text);
Node *read_html(Arena *arena, Span text);

// It leaves each part's content unread, as NODE_BYTES.
Node *read_multipart(Arena *arena, Span content_type, Span bytes);

// Whether `text` starts with an HTML doctype or <html.
bool starts_as_html(Span text);

// Gives a string the JSON object or array that it holds, if it holds one.
void node_read_json(Arena *arena, Node *string);

// From the start of `first` to the end of `last`, which are parts of the same bytes.
static inline Span span_through(Span first, Span last) {
    return (Span){first.ptr, (size_t)(last.ptr - first.ptr) + last.len};
}
