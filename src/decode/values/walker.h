// What the walk's scanners share; private to values/. Each scanner takes a Scope whose text is a
// part of its layer's text, and those that start in the middle return where they stopped.
#pragma once

#include "decode/values/walk.h"

typedef struct {
    const Field *field;
    NameFilter *filter; // NULL to visit everything
    ValueVisitor visit;
    void *context;
    struct Repeats *repeats; // NULL unless it passes over them
    unsigned nesting;        // of text within text
    // In a sparse walk of JSON: the layer in which nothing past `wanted_end` is wanted. Else NULL.
    const Layer *filtered;
    const char *wanted_end;
} Walker;

typedef struct {
    Walker *walker;
    Layer *layer;
    const Value *parent;
    Span text;
} Scope;

static inline bool scope_is_past_wanted(const Scope *scope, size_t at) {
    return scope->layer == scope->walker->filtered &&
           scope->text.ptr + at > scope->walker->wanted_end;
}

static inline Scope scope_of(const Scope *scope, Span part) {
    return (Scope){scope->walker, scope->layer, scope->parent, part};
}

static inline Value scope_value(const Scope *scope, ValueKind kind, Span name, size_t index) {
    return (Value){.kind = kind,
                   .field = scope->walker->field,
                   .parent = scope->parent,
                   .name = name,
                   .index = index,
                   .text = span_slice(scope->text, 0, 0),
                   .layer = scope->layer};
}

static inline const void *scope_visit(const Scope *scope, Value *value) {
    const Value *parent = value->parent;
    value->depth = parent ? (uint16_t)(parent->depth + 1) : 0;
    value->place_len =
        (uint16_t)MIN(value->name.len + (parent ? parent->place_len : 0), UINT16_MAX);
    value->segment = parent ? parent->segment : 0;
    if (value->kind == VALUE_SEGMENT)
        value->segment = (uint16_t)MIN(MAX(value->index, value->segment), UINT16_MAX);
    return scope->walker->visit(value, scope->walker->context);
}

// `walker` has its field, its visitor and any filter or repeats.
void walk_from_start(Walker *walker);

// Whether a walk must visit it. `filter` may be NULL.
bool value_is_wanted(const NameFilter *filter, const Value *value);

// Visits `value` with `raw` as its text, and then whatever is inside that text.
void walk_scalar(const Scope *scope, Value value, Span raw, Escaping escaping);

// Walks `raw` as free text, once it is unescaped.
void walk_escaped(const Scope *scope, Span raw, Escaping escaping);

// A body or a part, which may be binary.
void walk_content(const Scope *scope, Span content_type);

// The runs of text among other bytes.
void walk_binary(const Scope *scope);

// The scope's layer is that of protobuf_layer, which the caller closes.
Layer protobuf_layer(const ProtobufValue *root);
void walk_protobuf(const Scope *scope, const ProtobufValue *root);

// Visits a header such as trace-bin with its bytes as its text. False for any other.
bool walk_binary_metadata(const Scope *scope, Value header);

bool is_walked_as_url(Span text);

void walk_text(const Scope *scope);
void walk_free_text(const Scope *scope);
void walk_url(const Scope *scope);
void walk_parameters(const Scope *scope);
bool walk_multipart(const Scope *scope, Span content_type);

// The scope's parent is the header, or whatever else is named like one.
void walk_cookies(const Scope *scope);

// `start` is just past the "//".
size_t walk_authority(const Scope *scope, size_t start);

// The JSON value at `start`, which may be given a name; or the one member whose key is at `start`.
size_t walk_json(const Scope *scope, size_t start, Span name);
size_t walk_json_member(const Scope *scope, size_t start);

// Returns `start` if no tag is there.
size_t walk_markup(const Scope *scope, size_t start);
