// Code points as UTF-16 units, which the \u escapes of JSON use too.
#pragma once

#include "core/base/span.h"

// Returns the number of units.
static inline size_t utf16_split(gunichar point, gunichar units[2]) {
    units[0] = point < 0x10000 ? point : 0xd800 + ((point - 0x10000) >> 10);
    units[1] = 0xdc00 + (point & 0x3ff);
    return point < 0x10000 ? 1 : 2;
}

// Makes `high` the code point of the two. False, with no change, unless they are a surrogate pair.
static inline bool utf16_join(gunichar *high, gunichar low) {
    if ((*high & 0xfc00) != 0xd800 || (low & 0xfc00) != 0xdc00)
        return false;
    *high = 0x10000 + ((*high & 0x3ff) << 10) + (low & 0x3ff);
    return true;
}
