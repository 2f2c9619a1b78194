// Basic credentials, whose password may be a token that the server issued.
#pragma once

#include "core/base/arena.h"
#include "core/base/base64.h"
#include "core/base/words.h"

// "user:password", for the caller to free; NULL unless that header has such credentials.
static inline GString *basic_decode(Span header, Span value) {
    if (!span_starts_with_nocase(value, SPAN("Basic ")) ||
        !word_is_among(header, "Authorization Proxy-Authorization"))
        return NULL;
    return base64_decode(span_from(value, strlen("Basic ")));
}

// Without the scheme.
static inline Span basic_encode(Arena *arena, Span credentials) {
    g_autofree char *encoded = g_base64_encode((const guchar *)credentials.ptr, credentials.len);
    return arena_copy(arena, span_of_string(encoded));
}
