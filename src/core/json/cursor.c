#include "core/json/cursor.h"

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

size_t json_count_commas(Span text) {
    size_t count = 0;
    bool in_string = false;
    for (size_t at = 0; at < text.len;) {
        bool has_block = at + sizeof(ByteVector) <= text.len;
        ByteVector block = has_block ? byte_vector_load(text.ptr + at) : (ByteVector){'\\'};
        if (byte_vector_bits((ByteVector)(block == '\\'))) {
            char byte = text.ptr[at];
            count += !in_string && byte == ',';
            in_string ^= byte == '"';
            at += in_string && byte == '\\' ? 2 : 1;
            continue;
        }
        // Each bit becomes the parity of the quotes up to it.
        uint64_t inside = byte_vector_bits((ByteVector)(block == '"')) ^ in_string;
        for (unsigned shift = 1; shift < sizeof block; shift *= 2)
            inside ^= inside << shift;
        for (uint64_t commas = byte_vector_bits((ByteVector)(block == ',')) & ~inside; commas;
             commas &= commas - 1)
            count++;
        in_string = inside >> (sizeof block - 1) & 1;
        at += sizeof block;
    }
    return count;
}
