// Whole numbers as text, where printf would take most of the time.
#pragma once

#include "core/base/span.h"

// With zeroes before it up to `width`, which is at most 20.
static inline void decimal_append_padded(GString *out, uint64_t number, size_t width) {
    size_t len = 1;
    for (uint64_t power = 10; len < 20 && (power <= number || len < width); power *= 10)
        len++;
    if (out->len + len >= out->allocated_len)
        g_string_set_size(out, out->len + len);
    else
        out->len += len;
    char *digit = out->str + out->len;
    for (*digit = '\0'; len; len--, number /= 10)
        *--digit = (char)('0' + number % 10);
}

static inline void decimal_append(GString *out, uint64_t number) {
    decimal_append_padded(out, number, 1);
}
