// The places of a request that can be varied: each outermost value, with the bytes that it and its
// name stand in.
#pragma once

#include "decode/document/node.h"
#include "decode/values/field.h"
#include "decode/values/layer.h"

typedef struct {
    size_t start;
    size_t end;
} FieldRange;

typedef struct {
    Part part;
    int64_t item;   // of a header; else NO_ITEM
    size_t message; // of a stream, from 1; else 0
    Span name;      // may be absent
    Span label;     // for a person: "/items/0/id", "the parameter page"
    Span text;      // unescaped; of a list, its first item as written
    NodeKind kind;
    FieldRange value;  // in its field; in JSON with its quotes or brackets
    FieldRange member; // with its name; empty if it can neither go nor be repeated
    FieldRange gap;    // what goes if it is left out: the member, and a separator
    const char *separator;
    Escapings escapings; // outside JSON
    bool is_json;
    bool is_header;  // it is all of one
    bool is_message; // likewise; it has no value of its own
    bool is_typed;   // as in Protocol Buffers: it takes no value of another kind
    bool is_bytes;   // its text is hex
    bool is_secret;  // the caller's
} RequestPlace;

// Of RequestPlace, with texts in `arena`. Headers that are HTTP's own business are left out, and
// so is a message of a kind that the client has sent before. The caller frees the array.
GArray *places_of_request(Arena *arena, const Transaction *transaction);

static inline bool places_have_same_name(const RequestPlace *a, const RequestPlace *b) {
    return a->part == b->part && span_equal_nocase(a->label, b->label);
}
