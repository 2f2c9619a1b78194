// The JSON scanner that the strict parser and the forgiving walk share. Inline, because
// extraction spends much of its time here.
#pragma once

#include "base/span.h"

// What a string holds, so that plain ones need no second look.
enum {
    HOLDS_ESCAPE = 1,
    HOLDS_CONTROL = 2,
    HOLDS_SYNTAX = 4 // a byte that could start a pair, a tag, an escape or nested JSON
};

extern const uint8_t json_byte_classes[256];

typedef struct {
    Span raw;   // between the quotes
    size_t end; // past the closing quote
    unsigned holds;
    bool closed;
} JsonString;

static inline size_t json_skip_space(Span text, size_t at) {
    while (at < text.len && (unsigned char)text.ptr[at] <= ' ' &&
           (text.ptr[at] == ' ' || text.ptr[at] == '\n' || text.ptr[at] == '\r' ||
            text.ptr[at] == '\t'))
        at++;
    return at;
}

// Scans the string whose opening quote, of either kind, is at `start`.
static inline JsonString json_scan_string(Span text, size_t start) {
    char quote = text.ptr[start];
    unsigned holds = 0;
    size_t at = start + 1;
    for (; at < text.len && text.ptr[at] != quote; at++) {
        holds |= json_byte_classes[(unsigned char)text.ptr[at]];
        if (text.ptr[at] == '\\' && at + 1 < text.len)
            at++;
    }
    bool closed = at < text.len;
    return (JsonString){span_slice(text, start + 1, at), at + closed, holds, closed};
}

// The end of the number or bare word at `start`.
static inline size_t json_scan_word(Span text, size_t start) {
    for (; start < text.len; start++) {
        char byte = text.ptr[start];
        if (!g_ascii_isalnum(byte) && byte != '.' && byte != '-' && byte != '+' && byte != '_')
            break;
    }
    return start;
}

static inline Span json_without_bom(Span text) {
    return span_starts_with(text, SPAN("\xef\xbb\xbf")) ? span_from(text, 3) : text;
}
