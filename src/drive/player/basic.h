// Basic credentials, whose password may be a token that the server issued.
#pragma once

#include "core/base/arena.h"
#include "core/base/words.h"

// "user:password", for the caller to free; NULL unless that header has such credentials.
static inline GString *basic_decode(Span header, Span value) {
    if (!span_starts_with_nocase(value, SPAN("Basic ")) ||
        !word_is_among(header, "Authorization Proxy-Authorization"))
        return NULL;
    value = span_trim(span_from(value, strlen("Basic ")));
    GString *text = g_string_new_len(value.ptr, (gssize)value.len);
    gsize len = 0;
    if (text->len > 1 && strlen(text->str) > 1)
        g_base64_decode_inplace(text->str, &len);
    return g_string_truncate(text, len);
}

// Without the scheme.
static inline Span basic_encode(Arena *arena, Span credentials) {
    g_autofree char *encoded = g_base64_encode((const guchar *)credentials.ptr, credentials.len);
    return arena_copy(arena, span_of_string(encoded));
}
