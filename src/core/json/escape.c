#include "core/json/escape.h"

#include "core/base/utf16.h"

const char JSON_ESCAPED_BYTES[256] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                      ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};

static bool read_unit(Span raw, gunichar *unit) {
    return span_starts_with(raw, SPAN("\\u")) && span_read_hex(raw, 2, 4, unit);
}

size_t json_read_escape(Span raw, gunichar *point) {
    if ((*point = (gunichar)JSON_ESCAPED_BYTES[(uint8_t)span_at(raw, 1)]) != 0)
        return 2;
    if (!read_unit(raw, point))
        return 0;
    gunichar low = 0;
    return read_unit(span_from(raw, 6), &low) && utf16_join(point, low) ? 12 : 6;
}

size_t json_write_escape(char to[JSON_LONGEST_ESCAPE], gunichar point, unsigned flags) {
    size_t len = 0;
    for (const char *letter = "\"\\/bfnrt"; !(flags & JSON_ESCAPE_BY_NUMBER) && *letter; letter++) {
        if ((gunichar)JSON_ESCAPED_BYTES[(uint8_t)*letter] == point) {
            to[len++] = '\\';
            to[len++] = *letter;
            return len;
        }
    }
    const char *digits = flags & JSON_ESCAPE_UPPER_CASE ? "0123456789ABCDEF" : "0123456789abcdef";
    gunichar units[2];
    for (size_t i = 0, count = utf16_split(point, units); i < count; i++) {
        to[len++] = '\\';
        to[len++] = 'u';
        for (int shift = 12; shift >= 0; shift -= 4)
            to[len++] = digits[units[i] >> shift & 0xf];
    }
    return len;
}
