// A position in JSON text, for the parser, and for a reader that must not parse a file whole.
#pragma once

#include "core/json/scan.h"

typedef struct {
    Span text; // borrowed
    size_t at;
} JsonCursor;

// At the start of `text`, past any BOM.
static inline JsonCursor json_cursor(Span text) {
    return (JsonCursor){text, text.len - json_without_bom(text).len};
}

// Passes over white space. Returns the next byte, or 0 at the end.
ALWAYS_INLINE char json_peek(JsonCursor *cursor) {
    if (G_LIKELY(cursor->at < cursor->text.len && (uint8_t)cursor->text.ptr[cursor->at] > ' '))
        return cursor->text.ptr[cursor->at];
    cursor->at = json_skip_space(cursor->text, cursor->at);
    return span_at(cursor->text, cursor->at);
}

ALWAYS_INLINE bool json_take(JsonCursor *cursor, char byte) {
    if (span_at(cursor->text, cursor->at) != byte && json_peek(cursor) != byte)
        return false;
    cursor->at++;
    return true;
}

// The rest check only that quotes and brackets match. After false, `at` is at the fault.

bool json_skip_value(JsonCursor *cursor);

// From the start of an object to the value of its first member whose key is written as `wanted`.
bool json_enter_member(JsonCursor *cursor, Span wanted);

// From the end of a member to the end of its object.
bool json_leave_object(JsonCursor *cursor);

// Those outside strings.
size_t json_count_commas(Span text);
