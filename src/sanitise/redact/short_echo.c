#include "sanitise/redact/short_echo.h"

enum {
    SHORTEST_WITH_A_DIGIT = 4,
    SHORTEST_DISTINCTIVE = 6,
    SHORTEST_DISTINCTIVE_WORD = 12
};

static bool is_letters(Span text) {
    for (size_t i = 0; i < text.len; i++) {
        if (!g_ascii_isalpha(text.ptr[i]))
            return false;
    }
    return true;
}

bool short_secret_is_common(Span value) {
    return value.len < (is_letters(value) ? SHORTEST_DISTINCTIVE_WORD : SHORTEST_DISTINCTIVE);
}

bool short_echo_counts(const Secret *secret, Span text, size_t at, bool in_error) {
    Span value = secret->value;
    if (!short_secret_is_common(value))
        return true;
    if (!in_error || value.len < (is_letters(value) ? SHORTEST_DISTINCTIVE : SHORTEST_WITH_A_DIGIT))
        return false;
    Span after = span_from(text, at + value.len);
    bool quoted =
        at > 0 && byte_in(text.ptr[at - 1], "\"'`>") && byte_in(span_at(after, 0), "\"'`<\\");
    bool ends_sentence =
        span_ends_with(span_slice(text, 0, at), SPAN(": ")) && span_at(after, 0) != ' ';
    return (quoted && !span_starts_with(after, SPAN("\":"))) || ends_sentence;
}
