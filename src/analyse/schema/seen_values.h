// The first distinct values seen at one place, and how often each came.
#pragma once

#include "core/base/byte_vector.h"
#include "core/base/span.h"

enum {
    MOST_SEEN_VALUES = 20
};

typedef struct {
    Span *text;
    uint64_t count;
    bool is_cut;    // the value was longer, and others that begin alike are counted with it
    unsigned types; // for the caller: a bit for each that it has been taken in as
} SeenValue;

// Zeroed, it is ready to use.
typedef struct {
    SeenValue *items;                  // in order of first appearance
    char tags[2 * sizeof(ByteVector)]; // a byte made from each, so that few need comparing
    size_t count;
    bool has_more; // counting stops then, so that a place full of ids costs nothing further
} SeenValues;

// The slow part of seen_values_add.
SeenValue *seen_values_add_new(SeenValues *values, SeenValue value, Span text, uint8_t tag);

// Returns its entry, until the next is added; NULL once counting has stopped.
ALWAYS_INLINE SeenValue *seen_values_add(SeenValues *values, Span text, bool is_cut,
                                         uint64_t times) {
    if (values->has_more)
        return NULL;
    // Never 0, which the unused tags are.
    uint8_t tag =
        (uint8_t)(text.len ? text.ptr[0] * 11 + text.ptr[text.len / 2] * 4 + text.ptr[text.len - 1]
                           : 0) |
        0x80;
    uint64_t alike =
        byte_vector_bits((ByteVector)(byte_vector_load(values->tags) == tag)) |
        byte_vector_bits((ByteVector)(byte_vector_load(values->tags + sizeof(ByteVector)) == tag))
            << sizeof(ByteVector);
    for (; alike; alike &= alike - 1) {
        SeenValue *seen = &values->items[__builtin_ctzll(alike)];
        if (seen->is_cut == is_cut && span_equal_short(*seen->text, text)) {
            seen->count += times;
            return seen;
        }
    }
    return seen_values_add_new(values, (SeenValue){.count = times, .is_cut = is_cut}, text, tag);
}

void seen_values_merge(SeenValues *into, const SeenValues *from);
void seen_values_clear(SeenValues *values);
