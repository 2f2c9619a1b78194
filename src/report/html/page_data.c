#include "report/html/page_data.h"

#include "core/base/byte_vector.h"

#define ESCAPED "\\u003c"

enum {
    SLICE = 4096, // room is made for a slice at a time
    WIDTH = sizeof(ByteVector)
};

// Markup has a < every few bytes, so each run is copied as a whole vector, which may pass its end.
static char *escape_slice(char *to, Span slice) {
    size_t at = 0;
    for (; at + 2 * WIDTH <= slice.len; at += WIDTH) {
        const char *block = slice.ptr + at;
        size_t copied = 0;
        for (uint64_t bits = byte_vector_bits((ByteVector)(byte_vector_load(block) == '<')); bits;
             bits &= bits - 1) {
            size_t found = (size_t)__builtin_ctzll(bits);
            memcpy(to, block + copied, WIDTH);
            to = mempcpy(to + found - copied, ESCAPED, strlen(ESCAPED));
            copied = found + 1;
        }
        memcpy(to, block + copied, WIDTH);
        to += WIDTH - copied;
    }
    for (; at < slice.len; at++) {
        if (slice.ptr[at] == '<')
            to = mempcpy(to, ESCAPED, strlen(ESCAPED));
        else
            *to++ = slice.ptr[at];
    }
    return to;
}

void page_append_data(GString *out, Span json) {
    for (size_t found; (found = span_find_byte(json, '<')) != SPAN_NOT_FOUND;) {
        span_append(out, span_slice(json, 0, found));
        Span slice = span_slice(json, found, MIN(found + SLICE, json.len));
        size_t len = out->len;
        g_string_set_size(out, len + slice.len * strlen(ESCAPED) + WIDTH);
        g_string_truncate(out, (size_t)(escape_slice(out->str + len, slice) - out->str));
        json = span_from(json, found + slice.len);
    }
    span_append(out, json);
}
