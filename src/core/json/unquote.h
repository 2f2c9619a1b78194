// A strict JSON string to its text: the reverse of quote.h.
#pragma once

#include "core/base/arena.h"
#include "core/json/cursor.h"

// The next quote, backslash or control character, or the text's length.
static inline __attribute__((always_inline)) size_t json_next_mark(Span text, size_t at) {
    for (; at + sizeof(ByteVector) <= text.len; at += sizeof(ByteVector)) {
        ByteVector block = byte_vector_load(text.ptr + at);
        uint64_t marks =
            byte_vector_bits((ByteVector)((block < ' ') | (block == '"') | (block == '\\')));
        if (marks)
            return at + (size_t)__builtin_ctzll(marks);
    }
    while (at < text.len && (uint8_t)text.ptr[at] >= ' ' && !byte_in(text.ptr[at], "\"\\"))
        at++;
    return at;
}

// The next quote or control character that is not escaped, from a backslash on.
size_t json_end_of_escaped(Span text, size_t at);

// In `arena`, and followed by a NUL. Absent if an escape is not one of JSON's.
Span json_unescape(Arena *arena, Span raw);

// Takes the string whose opening quote is at the cursor. Its text is a part of the cursor's unless
// it has an escape.
static inline __attribute__((always_inline)) bool json_unquote(Arena *arena, JsonCursor *cursor,
                                                               Span *text) {
    Span all = cursor->text;
    size_t end = json_next_mark(all, cursor->at + 1);
    bool has_escape = span_at(all, end) == '\\';
    if (has_escape)
        end = json_end_of_escaped(all, end);
    if (span_at(all, end) != '"')
        return false;
    Span written = span_slice(all, cursor->at + 1, end);
    *text = has_escape ? json_unescape(arena, written) : written;
    cursor->at = text->ptr ? end + 1 : cursor->at;
    return text->ptr != NULL;
}
