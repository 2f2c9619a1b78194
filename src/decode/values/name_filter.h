// Tells a sparse walk which names its visitor has a use for, and how much of a text can hold one.
#pragma once

#include "core/base/span.h"

enum {
    NAME_FILTER_SLOT_BITS = 9,
    PLAIN_TAG_SLOTS = 4096
};

// A key's bytes from its opening quote on, if they fit.
typedef struct {
    uint64_t before;
    uint64_t last;
} NameFilterKey;

typedef enum {
    ELEMENT_UNWANTED,
    ELEMENT_WANTED_BY_LABEL, // only where wants_label takes what label_at gives for it
    ELEMENT_WANTED
} ElementUse;

// A start tag in which nothing is wanted, as walk_markup_skim.c remembers it.
typedef struct {
    uint64_t key; // a seeded hash; 0 while the slot is empty
    uint32_t name_len;
    uint8_t nesting;     // of the walk that read it
    uint8_t label_place; // a LabelPlace
    uint8_t closing;     // a TagClosing
} PlainTag;

// Set the functions and `context`, and leave the rest zeroed. Each must always answer the same.
typedef struct {
    bool (*wants)(Span name, void *context);
    ElementUse (*wants_element)(Span name, void *context);
    bool (*wants_label)(Span label, void *context);
    void *context;
    NameFilterKey unwanted[1 << NAME_FILTER_SLOT_BITS];
    PlainTag plain_tags[PLAIN_TAG_SLOTS];
} NameFilter;

static inline bool names_cookies(Span name) {
    return span_equal_nocase(name, SPAN("Cookie")) || span_equal_nocase(name, SPAN("Set-Cookie")) ||
           span_equal_nocase(name, SPAN("Set-Cookie2")) || span_equal(name, SPAN("HTTP_COOKIE"));
}

// Cookie headers are always wanted, for what is inside them.
bool name_filter_wants(const NameFilter *filter, Span name);

// An offset in JSON-like `text` past which no wanted name, nor anything that could hide one,
// stands.
size_t name_filter_end(NameFilter *filter, Span text);
