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

// Most texts are short, and have no R: span_find would spend longer in setting up.
static size_t find_prefix(Span text) {
    const size_t before = strlen("__");
    for (size_t at = 0, found; at + strlen(PREFIX) <= text.len; at += found + 1) {
        found = span_find_byte(span_from(text, at + before), 'R');
        if (found == SPAN_NOT_FOUND)
            break;
        if (span_starts_with(span_from(text, at + found), SPAN(PREFIX)))
            return at + found;
    }
    return SPAN_NOT_FOUND;
}

Span placeholder_search(Span text) {
    for (size_t start; (start = find_prefix(text)) != SPAN_NOT_FOUND;) {
        size_t digits = start + strlen(PREFIX);
        size_t end = span_skip(text, digits, "0123456789");
        if (end > digits && span_starts_with(span_from(text, end), SPAN("__")))
            return span_slice(text, start, end + 2);
        text = span_from(text, start + 1);
    }
    return SPAN_ABSENT;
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
