// Tells a sparse walk which names its visitor has a use for, and how much of a text can hold one.
#pragma once

#include "core/base/span.h"

enum {
    NAME_FILTER_SLOT_BITS = 9
};

// A key's bytes from its opening quote on, if they fit.
typedef struct {
    uint64_t last;
    uint64_t before;
} NameFilterKey;

// Set `wants` and `context`, and leave the rest zeroed. `wants` must always answer the same.
typedef struct {
    bool (*wants)(Span name, void *context);
    void *context;
    NameFilterKey unwanted[1 << NAME_FILTER_SLOT_BITS];
} NameFilter;

static inline bool names_cookies(Span name) {
    return span_equal_nocase(name, SPAN("Cookie")) || span_equal_nocase(name, SPAN("Set-Cookie")) ||
           span_equal_nocase(name, SPAN("Set-Cookie2")) || span_equal(name, SPAN("HTTP_COOKIE"));
}

// Cookie headers are always wanted, for what is inside them.
bool name_filter_wants(const NameFilter *filter, Span name);

// An offset in JSON-like `text` past which no wanted name, nor anything that could hide one,
// stands.
size_t name_filter_horizon(NameFilter *filter, Span text);
