// One backslash escape of a JSON string, read or written.
#pragma once

#include "core/base/span.h"

enum {
    JSON_LONGEST_ESCAPE = sizeof "\\ud83d\\ude00" - 1
};

// What is escaped beside what must be: quotes, backslashes and whatever is below a space.
typedef enum {
    JSON_TO_ASCII,    // DEL and all that is past ASCII
    JSON_TO_ONE_LINE, // what some readers take for the end of a line: U+0085, U+2028 and U+2029
    JSON_MINIMAL,     // nothing; and hex digits are in upper case
    JSON_ESCAPINGS
} JsonEscaping;

static inline bool json_needs_escape(JsonEscaping escaping, gunichar point) {
    if (point < 0x7f)
        return point < ' ' || point == '"' || point == '\\';
    return escaping == JSON_TO_ASCII ||
           (escaping == JSON_TO_ONE_LINE && (point == 0x85 || point == 0x2028 || point == 0x2029));
}

// Flags for json_write_escape.
enum {
    JSON_ESCAPE_BY_NUMBER = 1 << 0, // \u000a, although there is \n
    JSON_ESCAPE_UPPER_CASE = 1 << 1
};

// `raw` starts with a backslash. Returns the length of the escape, or 0 if JSON has no such one.
// A surrogate pair is one escape, and a lone surrogate stands for itself.
size_t json_read_escape(Span raw, gunichar *point);

// Returns the number of bytes written. No NUL follows them.
size_t json_write_escape(char to[JSON_LONGEST_ESCAPE], gunichar point, unsigned flags);

// What a backslash and this letter stand for; else 0.
extern const char JSON_ESCAPED_BYTES[256];
