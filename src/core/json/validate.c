#include "core/json/validate.h"

#include "core/json/escape.h"
#include "core/json/json.h"
#include "core/json/unquote.h"

// Each of these gives the end of what begins at `at`, or 0 if that is faulty.

__attribute__((noinline)) static size_t end_of_escapes(Span text, size_t at) {
    while (span_at(text, at) == '\\') {
        size_t len = json_read_escape(span_from(text, at), &(gunichar){0});
        if (!len)
            return 0;
        at = json_next_mark(text, at + len);
    }
    return span_at(text, at) == '"' ? at + 1 : 0;
}

ALWAYS_INLINE size_t end_of_string(Span text, size_t at) {
    at = json_next_mark(text, at + 1);
    return span_at(text, at) == '"' ? at + 1 : end_of_escapes(text, at);
}

ALWAYS_INLINE size_t end_of_word(Span text, size_t at) {
    Span rest = {text.ptr + at, text.len - at};
    if (span_starts_with(rest, SPAN("true")) || span_starts_with(rest, SPAN("null")))
        return at + strlen("true");
    if (span_starts_with(rest, SPAN("false")))
        return at + strlen("false");
    bool is_number = false;
    size_t end = json_scan_number(text, at, &is_number);
    return is_number ? end : 0;
}

// With its colon.
ALWAYS_INLINE size_t end_of_key(JsonCursor cursor) {
    if (json_peek(&cursor) != '"' || !(cursor.at = end_of_string(cursor.text, cursor.at)))
        return 0;
    return json_take(&cursor, ':') ? cursor.at : 0;
}

static size_t end_of_container(Span text, size_t at, unsigned depth);

ALWAYS_INLINE size_t end_of_value(JsonCursor cursor, unsigned depth) {
    char first = json_peek(&cursor);
    if (first == '"')
        return end_of_string(cursor.text, cursor.at);
    return first == '{' || first == '[' ? end_of_container(cursor.text, cursor.at, depth)
                                        : end_of_word(cursor.text, cursor.at);
}

static size_t end_of_container(Span text, size_t at, unsigned depth) {
    char closer = text.ptr[at] == '{' ? '}' : ']';
    JsonCursor cursor = {text, at + 1};
    if (depth >= JSON_MAX_DEPTH)
        return 0;
    if (json_take(&cursor, closer))
        return cursor.at;
    do {
        if ((closer == '}' && !(cursor.at = end_of_key(cursor))) ||
            !(cursor.at = end_of_value(cursor, depth + 1)))
            return 0;
    } while (json_take(&cursor, ','));
    return json_take(&cursor, closer) ? cursor.at : 0;
}

bool json_is_valid(Span text) {
    size_t end = text.len ? end_of_value(json_cursor(text), 0) : 0;
    return end && json_skip_space(text, end) == text.len;
}
