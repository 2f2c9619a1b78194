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
