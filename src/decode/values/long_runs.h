// Tokens, keys, hex and base64 are all long runs of letters, digits and + / - _. Ordinary text has
// few, so one quick scan for them spares it the slower searches.
#pragma once

#include "core/base/span.h"

enum {
    SHORTEST_LONG_RUN = 11 // eight bytes in base64
};

static inline bool is_run_byte(char byte) {
    return g_ascii_isalnum(byte) || byte_in(byte, "+/-_");
}

// The next such run from `*at` on, which is moved past it; or absent. A run without a capital must
// have 15 bytes between slashes, which spares most paths and numbers.
Span long_run_next(Span text, size_t *at);
