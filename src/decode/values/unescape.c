#include "decode/values/escape.h"

#include "core/base/utf16.h"
#include "core/json/escape.h"
#include "decode/values/entities.h"

static bool yield_byte(Escape *escape, size_t raw_len, gunichar byte) {
    escape->end = escape->start + raw_len;
    escape->bytes[0] = (char)byte;
    escape->len = 1;
    return true;
}

static bool yield_point(Escape *escape, size_t raw_len, gunichar point) {
    escape->end = escape->start + raw_len;
    escape->len = (size_t)g_unichar_to_utf8(point, escape->bytes);
    return true;
}

// Each reader is given the text from the escape's first byte on.

static bool read_percent(Span raw, Escape *escape) {
    gunichar byte = ' ';
    if (raw.ptr[0] == '+')
        return yield_byte(escape, 1, byte);
    return span_read_hex(raw, 1, 2, &byte) && yield_byte(escape, 3, byte);
}

static bool read_backslash(Span raw, Escape *escape) {
    gunichar point = 0;
    size_t len = json_read_escape(raw, &point);
    if (len)
        return point < 0x80 ? yield_byte(escape, len, point) : yield_point(escape, len, point);
    char letter = span_at(raw, 1);
    if (letter == '\'')
        return yield_byte(escape, 2, '\'');
    if (letter >= '0' && letter <= '3' &&
        span_skip(span_slice(raw, 0, MIN(raw.len, 4)), 1, "01234567") == 4)
        return yield_byte(
            escape, 4,
            (gunichar)((letter - '0') << 6 | (raw.ptr[2] - '0') << 3 | (raw.ptr[3] - '0')));
    return letter == 'x' && span_read_hex(raw, 2, 2, &point) && yield_byte(escape, 4, point);
}

static bool read_numeric_entity(Span raw, Escape *escape) {
    const size_t longest = 12;
    bool hex = g_ascii_tolower(span_at(raw, 2)) == 'x';
    size_t first = hex ? 3 : 2;
    size_t at = first;
    uint64_t point = 0;
    for (; at < longest && span_at(raw, at) != ';'; at++) {
        int digit = (hex ? g_ascii_xdigit_value : g_ascii_digit_value)(span_at(raw, at));
        if (digit < 0)
            return false;
        point = point * (hex ? 16 : 10) + (uint64_t)digit;
    }
    return at > first && at < longest && point <= 0x10ffff &&
           yield_point(escape, at + 1, (gunichar)point);
}

static bool read_entity(Span raw, Escape *escape) {
    return span_at(raw, 1) == '#' ? read_numeric_entity(raw, escape)
                                  : read_named_entity(raw, escape);
}

static gunichar utf16_unit(Span raw, size_t at, bool big_endian) {
    gunichar first = (unsigned char)span_at(raw, at);
    gunichar second = (unsigned char)span_at(raw, at + 1);
    return big_endian ? first << 8 | second : second << 8 | first;
}

static bool read_utf16(Span raw, bool big_endian, Escape *escape) {
    gunichar point = utf16_unit(raw, 0, big_endian);
    bool pair = raw.len >= 4 && utf16_join(&point, utf16_unit(raw, 2, big_endian));
    return raw.len >= 2 && yield_point(escape, pair ? 4 : 2, point);
}

static size_t find_introducer(Escaping escaping, Span raw) {
    if (escaping != ESCAPING_FORM)
        return span_find_byte(raw, (char)(escaping == ESCAPING_JSON   ? '\\'
                                          : escaping == ESCAPING_HTML ? '&'
                                                                      : '%'));
    for (size_t i = 0; i < raw.len; i++) {
        if (raw.ptr[i] == '%' || raw.ptr[i] == '+')
            return i;
    }
    return SPAN_NOT_FOUND;
}

bool escape_find(Escaping escaping, Span raw, size_t start, Escape *escape) {
    escape->start = start;
    if (escaping == ESCAPING_UTF16LE || escaping == ESCAPING_UTF16BE)
        return read_utf16(span_from(raw, start), escaping == ESCAPING_UTF16BE, escape);
    for (; escaping != ESCAPING_NONE; escape->start++) {
        size_t skipped = find_introducer(escaping, span_from(raw, escape->start));
        if (skipped == SPAN_NOT_FOUND)
            break;
        escape->start += skipped;
        Span rest = span_from(raw, escape->start);
        if (escaping == ESCAPING_JSON   ? read_backslash(rest, escape)
            : escaping == ESCAPING_HTML ? read_entity(rest, escape)
                                        : read_percent(rest, escape))
            return true;
    }
    return false;
}

void unescape_append(GString *out, Escaping escaping, Span raw) {
    // Room is made once. Only UTF-16 and a few entities can grow, and by half at most.
    size_t len = out->len;
    g_string_set_size(out, len + raw.len + (escaping >= ESCAPING_HTML ? raw.len / 2 : 0));
    size_t at = 0;
    for (Escape escape; escape_find(escaping, raw, at, &escape); at = escape.end) {
        memcpy(out->str + len, raw.ptr + at, escape.start - at);
        len += escape.start - at;
        for (size_t i = 0; i < escape.len; i++)
            out->str[len++] = escape.bytes[i];
    }
    span_append(g_string_truncate(out, len), span_from(raw, at));
}

Span unescape(Arena *arena, Escaping escaping, Span raw) {
    Escape first;
    if (!escape_find(escaping, raw, 0, &first))
        return raw;
    GString *text = g_string_sized_new(raw.len);
    unescape_append(text, escaping, raw);
    return arena_adopt(arena, text);
}
