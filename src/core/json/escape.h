// One backslash escape of a JSON string, read or written.
#pragma once

#include "core/base/span.h"

enum {
    JSON_LONGEST_ESCAPE = sizeof "\\ud83d\\ude00" - 1
};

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
