// One start tag of XML or HTML, read as a browser reads it; private to values/.
#pragma once

#include "core/base/words.h"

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

typedef struct {
    Span name;
    Span attributes;
    Span label; // its name= or key= attribute, which names its value= or its text
    size_t start;
    size_t end;
    TagContent content;
    bool closes_itself;
    bool empty; // it does, or tag_is_void says so
    bool odd;   // an attribute is, so this may be JSON after a stray <
    // The first few attributes, so that they need not be read again, and their length in all.
    TagAttribute kept[KEPT_ATTRIBUTES];
    size_t kept_count;
    size_t kept_len;
} Tag;

size_t tag_name_end(Span text, size_t at);

// False if no tag is at `start`. Even then `tag->end` may be set, to how far the text was read.
bool tag_scan(Span text, size_t start, Tag *tag);

// HTML never closes <br> and its like, but XML may use the same names for elements with text.
// `after` is what follows the tag.
static inline bool tag_is_void(Span name, Span after) {
    bool may_be = word_is_among(name, "br hr img input meta link");
    size_t next = may_be ? span_find_byte(after, '<') : SPAN_NOT_FOUND;
    return may_be && (next == SPAN_NOT_FOUND || span_at(after, next + 1) != '/');
}

// Reads one attribute at `*at`.
bool tag_take_attribute(Span text, size_t *at, TagAttribute *attribute);

// A page may quote JSON without escaping it. If the < at `at` is in a member's string, which began
// after `start`, this is where that ends; else `at`.
size_t past_json_string(Span text, size_t start, size_t at);
