// A strict JSON string to its text: the reverse of quote.h.
#pragma once

#include "core/base/arena.h"
#include "core/json/cursor.h"

// A bit for each quote, backslash and control character.
static inline uint64_t json_marks(ByteVector block) {
    return byte_vector_bits((ByteVector)((block < ' ') | (block == '"') | (block == '\\')));
}

// The next of those, or the text's length.
ALWAYS_INLINE size_t json_next_mark(Span text, size_t at) {
    for (; at + sizeof(ByteVector) <= text.len; at += sizeof(ByteVector)) {
        uint64_t marks = json_marks(byte_vector_load(text.ptr + at));
        if (marks)
            return at + (size_t)__builtin_ctzll(marks);
    }
    while (at < text.len && (uint8_t)text.ptr[at] >= ' ' && !byte_in(text.ptr[at], "\"\\"))
        at++;
    return at;
}

// The next quote or control character that is not escaped, from a backslash on.
size_t json_end_of_escaped(Span text, size_t at);

// How far the reading and the writing have come.
typedef struct {
    size_t at;
    char *to;
    bool has_unusual_escape; // one that JSON_TO_ONE_LINE would not write
} JsonUnescaping;

// Reads a string's text from `at` on, up to a quote, a control character or an escape that is not
// one of JSON's. Stores are wide, so `to` needs room for all the rest of `text`.
JsonUnescaping json_unescape_from(Span text, size_t at, char *to);

// In `arena`, and followed by a NUL. Absent if an escape is not one of JSON's.
Span json_unescape(Arena *arena, Span raw);

// Takes the string whose opening quote is at the cursor. Its text is a part of the cursor's unless
// it has an escape.
ALWAYS_INLINE bool json_unquote(Arena *arena, JsonCursor *cursor, Span *text) {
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
