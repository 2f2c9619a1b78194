// One start tag of XML or HTML, read as a browser reads it; private to values/.
#pragma once

#include "core/base/span.h"

enum {
    KEPT_ATTRIBUTES = 4
};

typedef struct {
    Span name;
    Span raw;
} TagAttribute;

typedef struct {
    Span name;
    Span attributes;
    Span label; // its name= or key= attribute, which names its value= or its text
    size_t start;
    size_t end;
    bool empty;
    bool odd; // an attribute's name has a quote in it, so this may be JSON after a stray <
    // The first few attributes, so that they need not be read again, and their length in all.
    TagAttribute kept[KEPT_ATTRIBUTES];
    size_t kept_count;
    size_t kept_len;
} Tag;

size_t tag_name_end(Span text, size_t at);

// False if no tag is at `start`. Even then `tag->end` may be set, to how far the text was read.
bool tag_scan(Span text, size_t start, Tag *tag);

// Reads one attribute at `*at`; `raw` is absent if it has no value.
bool tag_take_attribute(Span text, size_t *at, Span *name, Span *raw);
