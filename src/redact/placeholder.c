#include "redact/placeholder.h"

#define PREFIX "__REDACTED_"

Span placeholder_text(Arena *arena, uint64_t number) {
    char text[sizeof PREFIX "18446744073709551615__"];
    char *end = text + sizeof text;
    // From the end backwards, to spare a printf for each replacement.
    char *start = memcpy(end - 2, "__", 2);
    do {
        *--start = (char)('0' + number % 10);
    } while (number /= 10);
    start = memcpy(start - strlen(PREFIX), PREFIX, strlen(PREFIX));
    return arena_copy(arena, (Span){start, (size_t)(end - start)});
}

Span placeholder_find(Span text) {
    for (size_t start; (start = span_find(text, SPAN(PREFIX))) != SPAN_NOT_FOUND;) {
        size_t digits = start + strlen(PREFIX);
        size_t end = span_skip(text, digits, "0123456789");
        if (end > digits && span_starts_with(span_from(text, end), SPAN("__")))
            return span_slice(text, start, end + 2);
        text = span_from(text, start + 1);
    }
    return SPAN_ABSENT;
}
