#include "core/json/cursor.h"

#include "core/base/wide_vector.h"

bool json_skip_value(JsonCursor *cursor) {
    if (!byte_in(json_peek(cursor), "\"{[")) {
        size_t start = cursor->at;
        cursor->at = json_scan_word(cursor->text, start);
        return cursor->at > start;
    }
    size_t depth = 0;
    do {
        if (cursor->at == cursor->text.len)
            return false;
        char byte = cursor->text.ptr[cursor->at];
        depth += byte == '{' || byte == '[';
        depth -= byte == '}' || byte == ']';
        cursor->at = byte == '"' ? json_scan_string(cursor->text, cursor->at).end : cursor->at + 1;
    } while (depth);
    return true;
}

static bool take_key(JsonCursor *cursor, Span *key) {
    if (json_peek(cursor) != '"')
        return false;
    JsonString string = json_scan_string(cursor->text, cursor->at);
    cursor->at = string.end;
    *key = string.raw;
    return json_take(cursor, ':');
}

bool json_enter_member(JsonCursor *cursor, Span wanted) {
    if (!json_take(cursor, '{'))
        return false;
    for (Span key; take_key(cursor, &key);) {
        if (span_equal(key, wanted))
            return true;
        if (!json_skip_value(cursor) || !json_take(cursor, ','))
            return false;
    }
    return false;
}

bool json_leave_object(JsonCursor *cursor) {
    for (Span key; json_take(cursor, ',');) {
        if (!take_key(cursor, &key) || !json_skip_value(cursor))
            return false;
    }
    return json_take(cursor, '}');
}

// Of a stretch with no backslash. `*in_string` goes from before it to after it.
FOR_WIDE_CPU static inline size_t count_commas_widely(const char *stretch, bool *in_string) {
    // Each bit becomes the parity of the quotes up to it.
    uint64_t inside = stretch_bits_of(stretch, '"') ^ *in_string;
#pragma GCC unroll 6
    for (unsigned shift = 1; shift < STRETCH; shift *= 2)
        inside ^= inside << shift;
    *in_string = inside >> (STRETCH - 1);
    return (size_t)__builtin_popcountll(stretch_bits_of(stretch, ',') & ~inside);
}

FOR_WIDE_CPU static size_t count_to_backslash(Span text, size_t *at, bool *in_string) {
    size_t count = 0;
    for (; *at + STRETCH <= text.len && !stretch_bits_of(text.ptr + *at, '\\'); *at += STRETCH)
        count += count_commas_widely(text.ptr + *at, in_string);
    return count;
}

size_t json_count_commas(Span text) {
    size_t count = 0;
    bool in_string = false;
    for (size_t at = 0; at < text.len;) {
        count += cpu_is_wide() ? count_to_backslash(text, &at, &in_string) : 0;
        for (size_t end = MIN(at + STRETCH, text.len); at < end;) {
            char byte = text.ptr[at];
            count += !in_string && byte == ',';
            in_string ^= byte == '"';
            at += in_string && byte == '\\' ? 2 : 1;
        }
    }
    return count;
}
