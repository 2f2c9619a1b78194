// Whole numbers as text, where printf would take most of the time.
#pragma once

#include "core/base/span.h"

// With zeroes before it up to `width`, which is at most 20.
static inline void decimal_append_padded(GString *out, uint64_t number, size_t width) {
    char digits[20];
    size_t start = sizeof digits;
    do {
        digits[--start] = (char)('0' + number % 10);
        number /= 10;
    } while (number || sizeof digits - start < width);
    span_append(out, (Span){digits + start, sizeof digits - start});
}

static inline void decimal_append(GString *out, uint64_t number) {
    decimal_append_padded(out, number, 1);
}
