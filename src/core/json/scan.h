// The one JSON scanner, under the parser, the cursor and the values walk. Inline, because
// extraction spends much of its time here.
#pragma once

#include "core/base/byte_vector.h"
#include "core/base/span.h"

// What a string holds, so that plain ones need no second look.
enum {
    HOLDS_ESCAPE = 1,
    HOLDS_CONTROL = 2,
    HOLDS_SYNTAX = 4 // a byte that could mark a pair, a tag, an escape, user info or nested JSON
};

extern const uint8_t json_byte_classes[256];

typedef struct {
    Span raw;   // between the quotes
    size_t end; // past the closing quote
    unsigned holds;
    bool closed;
} JsonString;

ALWAYS_INLINE size_t json_skip_space(Span text, size_t at) {
    while (at < text.len && (unsigned char)text.ptr[at] <= ' ' &&
           (text.ptr[at] == ' ' || text.ptr[at] == '\n' || text.ptr[at] == '\r' ||
            text.ptr[at] == '\t'))
        at++;
    return at;
}

// Skips, sixteen at a time, bytes that are surely neither a quote nor of any class.
ALWAYS_INLINE size_t json_skip_plain(Span text, size_t at) {
    for (; at + sizeof(ByteVector) <= text.len; at += sizeof(ByteVector)) {
        ByteVector block = byte_vector_load(text.ptr + at);
        // Controls; quotes, % and &; : to @; and [ \ { |.
        ByteVector special =
            (ByteVector)((block < ' ') | ((ByteVector)(block - '"') <= '\'' - '"') |
                         ((ByteVector)(block - ':') <= '@' - ':') |
                         ((ByteVector)((block | 0x20) - '{') <= 1));
        uint64_t bits = byte_vector_bits(special);
        if (bits)
            return at + (size_t)__builtin_ctzll(bits);
    }
    return at;
}

// All ones for each byte of the class HOLDS_SYNTAX.
static inline ByteVector json_syntax_bytes(ByteVector bytes) {
    return (ByteVector)(((ByteVector)(bytes - '%') <= '\'' - '%') | (bytes == ':') |
                        ((bytes | 1) == '=') | (bytes == '@') | ((bytes | 0x20) == '{') |
                        (bytes == '\\'));
}

// The first such byte from `at` on; else the text's length.
static inline size_t json_find_syntax(Span text, size_t at) {
    for (; at + sizeof(ByteVector) <= text.len; at += sizeof(ByteVector)) {
        uint64_t bits = byte_vector_bits(json_syntax_bytes(byte_vector_load(text.ptr + at)));
        if (bits)
            return at + (size_t)__builtin_ctzll(bits);
    }
    while (at < text.len && !(json_byte_classes[(unsigned char)text.ptr[at]] & HOLDS_SYNTAX))
        at++;
    return at;
}

static inline bool holds_syntax(Span text) {
    return bytes_hold(text.ptr, text.len, json_syntax_bytes);
}

// Scans the string whose opening quote, of either kind, is at `start`.
ALWAYS_INLINE JsonString json_scan_string(Span text, size_t start) {
    char quote = text.ptr[start];
    unsigned holds = 0;
    size_t at = json_skip_plain(text, start + 1);
    for (; at < text.len && text.ptr[at] != quote; at = json_skip_plain(text, at + 1)) {
        holds |= json_byte_classes[(unsigned char)text.ptr[at]];
        if (text.ptr[at] == '\\' && at + 1 < text.len)
            at++;
    }
    bool closed = at < text.len;
    return (JsonString){span_slice(text, start + 1, at), at + closed, holds, closed};
}

extern const bool json_word_bytes[256];

bool json_is_number(Span text);

// The end of the number or bare word at `start`.
static inline size_t json_scan_word(Span text, size_t start) {
    while (start < text.len && json_word_bytes[(unsigned char)text.ptr[start]])
        start++;
    return start;
}

// The same, and whether it is a number. Most are whole ones, which need no second look.
ALWAYS_INLINE size_t json_scan_number(Span text, size_t start, bool *is_number) {
    size_t digits_end = start;
    while (digits_end < text.len && (uint8_t)(text.ptr[digits_end] - '0') <= 9)
        digits_end++;
    size_t end = json_scan_word(text, digits_end);
    if (end > digits_end)
        *is_number = text.ptr[start] <= '9' && json_is_number(span_slice(text, start, end));
    else
        *is_number = end == start + 1 || (end > start && text.ptr[start] != '0');
    return end;
}

static inline Span json_without_bom(Span text) {
    return span_starts_with(text, SPAN("\xef\xbb\xbf")) ? span_from(text, 3) : text;
}
