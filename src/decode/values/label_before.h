// Finds a label in the text before a place. It needs no values, so the walk itself may ask.
#pragma once

#include "decode/values/layer.h"

#define LABEL_WORDS "name key field property variable option setting header id type path method"

enum {
    LONGEST_LABEL = 128
};

// Of an element that sets a value off from its sentence, as <b> and <code> do.
bool name_is_emphasis(Span name);

typedef enum {
    LABEL_NOWHERE,
    LABEL_IN_ELEMENT, // <th>label</th><td>
    LABEL_IN_SENTENCE // "Your password is <b>", or "Password: <b>"
} LabelPlace;

static inline LabelPlace label_place_of(Span element_name) {
    return name_is_emphasis(element_name) ? LABEL_IN_SENTENCE : LABEL_IN_ELEMENT;
}

// What the text before a tag, as text_before gives it, calls its element; else absent.
Span label_at(LabelPlace place, Span before);

// Takes the text after the last `separator` off the end of `text`. Absent if there is none.
static inline Span take_last(Span *text, char separator) {
    const char *found = text->len ? memrchr(text->ptr, separator, text->len) : NULL;
    Span last = found ? span_from(*text, (size_t)(found - text->ptr) + 1) : SPAN_ABSENT;
    text->len -= found ? last.len + 1 : 0;
    return last;
}

static inline Span text_before(const Layer *layer, const char *end) {
    size_t len = (size_t)(end - layer->text.ptr);
    return span_slice(layer->text, len - MIN(len, 2 * (size_t)LONGEST_LABEL), len);
}
