#include "core/message/message.h"

Span headers_find(const Headers *headers, Span name) {
    for (size_t i = 0; i < headers->count; i++) {
        if (span_equal_nocase(headers->items[i].name, name))
            return headers->items[i].value;
    }
    return SPAN_ABSENT;
}

bool headers_list_has(const Headers *headers, Span name, Span token) {
    for (size_t i = 0; i < headers->count; i++) {
        if (!span_equal_nocase(headers->items[i].name, name))
            continue;
        Span rest = headers->items[i].value;
        for (Span listed; span_split(&rest, ',', &listed);) {
            if (span_equal_nocase(span_trim(listed), token))
                return true;
        }
    }
    return false;
}

void message_append_target(GString *out, const Message *request) {
    span_append(out, request->path);
    if (request->query.ptr)
        span_append(g_string_append_c(out, '?'), request->query);
}

Span message_media_type(const Message *message) {
    Span value = headers_find(&message->headers, SPAN("Content-Type"));
    return span_trim(span_slice(value, 0, span_until(value, 0, ";")));
}

const char *const FRAMING_NAMES[] = {"none", "length", "chunked", "close", NULL};
