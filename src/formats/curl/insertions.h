// The places in a request where a script sends a shell variable, and not the recorded bytes.
#pragma once

#include "core/base/span.h"

typedef struct {
    const Span *field; // in the request
    size_t offset;
    size_t length;
    Span variable;
    Span filters; // that escape it, each after " | "; may be empty
} Insertion;

static inline Span insertion_bytes(const Insertion *insertion) {
    return (Span){insertion->field->ptr + insertion->offset, insertion->length};
}

// `insertions` is of Insertion. Those of one field are in order, and do not overlap.
bool insertions_touch(const GArray *insertions, const Span *field);

// A field with its insertions made: as part of a shell word, or as commands that print a part of
// it.
void insertions_append_word(const GArray *insertions, GString *out, const Span *field);
void insertions_append_part(const GArray *insertions, GString *out, const Span *field, Span part);
