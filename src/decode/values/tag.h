// One start tag of XML or HTML, read as a browser reads it; private to values/.
#pragma once

#include "core/base/span.h"

enum {
    KEPT_ATTRIBUTES = 12
};

typedef struct {
    Span name;
    Span raw; // absent if it has no value
    bool holds_syntax;
    bool is_odd; // its name has a quote in it, or the like
} TagAttribute;

typedef enum {
    CONTENT_MARKUP,
    CONTENT_CODE, // of a script or a style
    CONTENT_TEXT  // of a textarea
} TagContent;

typedef enum {
    CLOSING_LATER,
    CLOSING_OWN,   // as in <a/>
    CLOSING_UNSURE // HTML never closes <br> and its like, but XML may use the same names
} TagClosing;

typedef struct {
    Span name;
    Span attributes;
    Span label; // its name= or key= attribute, which names its value= or its text
    size_t start;
    size_t end;
    TagContent content;
    TagClosing closing;
    bool empty;
    bool odd; // an attribute is, so this may be JSON after a stray <
    // The first few attributes, so that they need not be read again, and their length in all.
    TagAttribute kept[KEPT_ATTRIBUTES];
    size_t kept_count;
    size_t kept_len;
} Tag;

size_t tag_name_end(Span text, size_t at);

// False if no tag is at `start`. Even then `tag->end` may be set, to how far the text was read.
bool tag_scan(Span text, size_t start, Tag *tag);

// `after` is what follows the tag.
static inline bool tag_is_empty(TagClosing closing, Span after) {
    if (closing != CLOSING_UNSURE)
        return closing == CLOSING_OWN;
    size_t next = span_find_byte(after, '<');
    return next == SPAN_NOT_FOUND || span_at(after, next + 1) != '/';
}

// Reads one attribute at `*at`.
bool tag_take_attribute(Span text, size_t *at, TagAttribute *attribute);

// A page may quote JSON without escaping it. If the < at `at` is in a member's string, which began
// after `start`, this is where that ends; else `at`.
size_t past_json_string(Span text, size_t start, size_t at);
