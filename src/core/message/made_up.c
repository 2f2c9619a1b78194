#include "core/message/made_up.h"

// It fits hex and base64 alike.
#define FILLER "0fca9"

enum {
    LONGEST_PREFIX = 5 // such as ghp_ or hvs.
};

static size_t prefix_length(Span token) {
    size_t letters = 0;
    while (letters <= LONGEST_PREFIX && g_ascii_islower(span_at(token, letters)))
        letters++;
    return letters <= LONGEST_PREFIX && byte_in(span_at(token, letters), "_.") ? letters : 0;
}

Span made_up_token(Arena *arena, Span token) {
    GString *out = g_string_new_len(token.ptr, (gssize)token.len);
    size_t count = 0;
    for (size_t i = prefix_length(token); i < out->len; i++) {
        if (g_ascii_isalnum(out->str[i]))
            out->str[i] = FILLER[count++ % strlen(FILLER)];
    }
    Span filled = arena_adopt(arena, out);
    return count < SHORTEST_MADE_UP_TOKEN ? SPAN(MADE_UP_PASSWORD) : filled;
}

bool is_made_up(Span text) {
    bool is_password = span_starts_with(text, SPAN(MADE_UP_PASSWORD));
    size_t count = 0;
    for (size_t i = is_password ? strlen(MADE_UP_PASSWORD) : prefix_length(text); i < text.len;
         i++) {
        if (g_ascii_isalnum(text.ptr[i]) &&
            text.ptr[i] != (is_password ? 'x' : FILLER[count++ % strlen(FILLER)]))
            return false;
    }
    return is_password || count >= SHORTEST_MADE_UP_TOKEN;
}
