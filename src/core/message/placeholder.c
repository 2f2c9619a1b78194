#include "core/message/placeholder.h"

#define PREFIX "__REDACTED_"

Span placeholder_text(Arena *arena, uint64_t number) {
    size_t digits = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        digits++;
    // This spares a printf for each replacement.
    size_t len = strlen(PREFIX) + digits + strlen("__");
    char *text = arena_alloc(arena, len + 1);
    char *first_digit = g_stpcpy(text, PREFIX);
    g_stpcpy(first_digit + digits, "__");
    for (; digits > 0; number /= 10)
        first_digit[--digits] = (char)('0' + number % 10);
    return (Span){text, len};
}

// The length of the one that `text` begins with, or 0.
static inline size_t placeholder_at_start(Span text) {
    if (!span_starts_with(text, SPAN(PREFIX)))
        return 0;
    size_t end = strlen(PREFIX);
    while (end < text.len && (uint8_t)(text.ptr[end] - '0') <= 9)
        end++;
    return end > strlen(PREFIX) && span_starts_with(span_from(text, end), SPAN("__")) ? end + 2 : 0;
}

// Most texts are short, and have no R: span_find would spend longer in setting up.
__attribute__((noinline)) static Span search_after_start(Span text) {
    const size_t before = strlen("__");
    for (size_t found; text.len > strlen(PREFIX);) {
        if ((found = span_find_byte(span_from(text, before + 1), 'R')) == SPAN_NOT_FOUND)
            break;
        text = span_from(text, found + 1);
        size_t len = placeholder_at_start(text);
        if (len)
            return span_slice(text, 0, len);
    }
    return SPAN_ABSENT;
}

Span placeholder_search(Span text) {
    size_t len = placeholder_at_start(text);
    return len ? span_slice(text, 0, len) : search_after_start(text);
}

uint64_t placeholder_number(Span text) {
    uint64_t number = 0;
    bool read = is_placeholder(text) &&
                span_to_uint64(span_slice(text, strlen(PREFIX), text.len - strlen("__")), &number);
    return read ? number : 0;
}

bool placeholder_copy_until(GString *out, Span *rest, Span *found) {
    *found = rest->len ? placeholder_find(*rest) : SPAN_ABSENT;
    span_append(out, found->ptr ? span_between(rest->ptr, found->ptr) : *rest);
    *rest = found->ptr ? span_between(span_end(*found), span_end(*rest)) : SPAN_ABSENT;
    return found->ptr != NULL;
}

void placeholders_replace(GString *out, Span text, Span replacement) {
    for (Span found; placeholder_copy_until(out, &text, &found);)
        span_append(out, replacement);
}
