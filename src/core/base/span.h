// Bytes as pointer and length. A Span owns nothing, may hold NUL, and is not terminated.
#pragma once

#include "core/base/byte_vector.h"

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *ptr; // NULL means absent, which is not the same as empty
    size_t len;
} Span;

// SPAN_CONSTANT is for static initialisers.
#define SPAN_CONSTANT(literal)                                                                     \
    { "" literal, sizeof(literal) - 1 }
#define SPAN(literal) ((Span)SPAN_CONSTANT(literal))
#define SPAN_ABSENT ((Span){NULL, 0})
#define SPAN_NOT_FOUND SIZE_MAX

static inline Span span_of_string(const char *string) {
    return string ? (Span){string, strlen(string)} : SPAN_ABSENT;
}

// Valid until the buffer changes.
static inline Span span_of_buffer(const GString *buffer) {
    return (Span){buffer->str, buffer->len};
}

static inline Span span_slice(Span span, size_t start, size_t end) {
    return start ? (Span){span.ptr + start, end - start} : (Span){span.ptr, end};
}

static inline Span span_from(Span span, size_t start) {
    return span_slice(span, start, span.len);
}

static inline const char *span_end(Span span) {
    return span.ptr + span.len;
}

static inline Span span_between(const char *from, const char *to) {
    return (Span){from, (size_t)(to - from)};
}

// Whether `part` points into `span`.
static inline bool span_holds(Span span, Span part) {
    size_t offset = (uintptr_t)part.ptr - (uintptr_t)span.ptr;
    return span.ptr && offset <= span.len && part.len <= span.len - offset;
}

// The byte at `index`, or 0 past the end.
static inline char span_at(Span span, size_t index) {
    return (char)(index < span.len ? span.ptr[index] : '\0');
}

// The eight bytes at `index`, with the first in the lowest bits.
static inline uint64_t span_word(Span span, size_t index) {
    uint64_t word;
    memcpy(&word, span.ptr + index, sizeof word);
    return GUINT64_FROM_LE(word);
}

static inline bool span_equal(Span a, Span b) {
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

// The same, for where most are a few bytes, and a call to memcmp would cost more than comparing.
static inline bool span_equal_short(Span a, Span b) {
    size_t len = a.len;
    if (len != b.len)
        return false;
    if (len < 4)
        return !len || (a.ptr[0] == b.ptr[0] && a.ptr[len / 2] == b.ptr[len / 2] &&
                        a.ptr[len - 1] == b.ptr[len - 1]);
    if (len < 8)
        return memcmp(a.ptr, b.ptr, 4) == 0 && memcmp(a.ptr + len - 4, b.ptr + len - 4, 4) == 0;
    for (size_t at = 0; at + 8 < len; at += 8) {
        if (span_word(a, at) != span_word(b, at))
            return false;
    }
    return span_word(a, len - 8) == span_word(b, len - 8);
}

static inline bool span_starts_with(Span span, Span prefix) {
    return span.len >= prefix.len && span_equal(span_slice(span, 0, prefix.len), prefix);
}

static inline bool span_ends_with(Span span, Span suffix) {
    return span.len >= suffix.len && span_equal(span_from(span, span.len - suffix.len), suffix);
}

// Most pieces are short, and a call into GLib for each would double their cost.
static inline void span_append(GString *buffer, Span span) {
    if (!span.len)
        return;
    g_assert(span.ptr);
    if (buffer->len + span.len >= buffer->allocated_len) {
        g_string_append_len(buffer, span.ptr, (gssize)span.len);
        return;
    }
    memcpy(buffer->str + buffer->len, span.ptr, span.len);
    buffer->len += span.len;
    buffer->str[buffer->len] = '\0';
}

// Whether `byte` is one of `set`. Unlike strchr, NUL is in no set, and a literal set compiles to
// a bit test.
ALWAYS_INLINE bool byte_in(char byte, const char *set) {
    size_t len = strlen(set);
#pragma GCC unroll 16
    for (size_t i = 0; i < len; i++) {
        if (set[i] == byte)
            return true;
    }
    return false;
}

// The _nocase functions ignore ASCII letter case.
static inline bool span_same_letters(const char *a, const char *b, size_t len) {
    // Most names have such a length, and are compared all at once.
    if (len >= 4 && len <= sizeof(ByteVector)) {
        size_t size = len < 8 ? 4 : 8;
        ByteVector first = byte_vector_of_ends(a, len, size);
        ByteVector second = byte_vector_of_ends(b, len, size);
        ByteVector case_bits = byte_vector_letters(second) & 0x20;
        return !byte_vector_bits((ByteVector)((first | case_bits) != (second | case_bits)));
    }
    for (size_t i = 0; i < len; i++) {
        if (a[i] != b[i] && ((a[i] ^ b[i]) != 0x20 || !g_ascii_isalpha(a[i])))
            return false;
    }
    return true;
}

ALWAYS_INLINE bool span_equal_nocase(Span a, Span b) {
    return a.len == b.len && span_same_letters(a.ptr, b.ptr, a.len);
}

static inline bool span_starts_with_nocase(Span span, Span prefix) {
    return span.len >= prefix.len && span_same_letters(span.ptr, prefix.ptr, prefix.len);
}

static inline bool span_ends_with_nocase(Span span, Span suffix) {
    return span.len >= suffix.len &&
           span_equal_nocase(span_from(span, span.len - suffix.len), suffix);
}

// These give an offset, or SPAN_NOT_FOUND.
size_t span_find(Span span, Span needle);
size_t span_find_nocase(Span span, Span needle);

static inline size_t span_find_byte(Span span, char byte) {
    const char *found = span.len ? memchr(span.ptr, byte, span.len) : NULL;
    return found ? (size_t)(found - span.ptr) : SPAN_NOT_FOUND;
}

// The offset of the first byte from `start` on that is (until) or is not (skip) in `set`; else
// the span's length.
ALWAYS_INLINE size_t span_until(Span span, size_t start, const char *set) {
    while (start < span.len && !byte_in(span.ptr[start], set))
        start++;
    return start;
}

ALWAYS_INLINE size_t span_skip(Span span, size_t start, const char *set) {
    while (start < span.len && byte_in(span.ptr[start], set))
        start++;
    return start;
}

// The same, but it skips ASCII letters and digits too.
ALWAYS_INLINE size_t span_skip_alnum(Span span, size_t start, const char *also) {
    while (start < span.len && (g_ascii_isalnum(span.ptr[start]) || byte_in(span.ptr[start], also)))
        start++;
    return start;
}

// Without leading and trailing spaces, tabs, CRs and LFs.
static inline Span span_trim(Span span) {
    while (span.len && byte_in(span.ptr[span.len - 1], " \t\r\n"))
        span.len--;
    return span_from(span, span_skip(span, 0, " \t\r\n"));
}

// Takes the text before the next `separator` off `rest`. False once the last piece is taken.
bool span_split(Span *rest, char separator, Span *piece);

// Byte order, as memcmp; a prefix sorts first.
int span_compare(Span a, Span b);
// The same, for sorting an array of Span.
int span_compare_items(const void *a, const void *b);

// One or more decimal digits and nothing else.
bool span_is_digits(Span span);
bool span_to_uint64(Span span, uint64_t *number);

bool text_is_uuid(Span text);

// Exactly `digits` hex digits, from `start` on.
static inline bool span_read_hex(Span span, size_t start, size_t digits, uint32_t *number) {
    *number = 0;
    for (size_t i = 0; i < digits; i++) {
        int digit = g_ascii_xdigit_value(span_at(span, start + i));
        if (digit < 0)
            return false;
        *number = *number * 16 + (uint32_t)digit;
    }
    return true;
}

// The offset of the first byte from `start` on that is not ASCII; else the span's length.
size_t span_skip_ascii(Span span, size_t start);
bool span_is_ascii(Span span);

// Reads the UTF-8 character at `index`, and its length. False, with a length of 1, if it is none.
static inline bool span_read_character(Span span, size_t index, gunichar *point, size_t *len) {
    unsigned char byte = (unsigned char)span.ptr[index];
    *point = byte < 0x80 ? byte
                         : g_utf8_get_char_validated(span.ptr + index, (gssize)(span.len - index));
    bool valid = g_unichar_validate(*point);
    *len = valid ? (size_t)g_unichar_to_utf8(*point, NULL) : 1;
    return valid;
}

// Well-formed UTF-8, in which NUL is allowed.
bool span_is_utf8(Span span);

// Seeded afresh in each process, so that traffic cannot choose collisions. Never let output
// depend on its values, or on the iteration order of a table.
uint64_t span_hash(Span span);

// A table keyed by `Span *`. The destroy functions may be NULL.
GHashTable *span_table_new(GDestroyNotify free_key, GDestroyNotify free_value);

// A Span and a NUL-terminated copy of its bytes, in one allocation for g_free.
Span *span_dup(Span span);
