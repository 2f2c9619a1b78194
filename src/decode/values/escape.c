#include "decode/values/escape.h"

#include "core/base/utf16.h"
#include "core/json/escape.h"

static bool styled_in(unsigned style, unsigned flag, gunichar point, const char *set) {
    return (style & flag) && point < 0x80 && byte_in((char)point, set);
}

static bool percent_keeps(unsigned style, unsigned char byte) {
    if (style & STYLE_ALL || styled_in(style, STYLE_WEB, byte, "~"))
        return false;
    return g_ascii_isalnum(byte) || byte_in((char)byte, "-._~") ||
           styled_in(style, STYLE_SLASH, byte, "/") || styled_in(style, STYLE_WEB, byte, "*") ||
           styled_in(style, STYLE_MARKS, byte, "!*'()") ||
           styled_in(style, STYLE_BARE, byte, "$,:;=?@");
}

static void append_percent(GString *out, bool form, unsigned style, Span text) {
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = (unsigned char)text.ptr[i];
        if (form && byte == ' ')
            g_string_append_c(out, '+');
        else if (percent_keeps(style, byte))
            g_string_append_c(out, (char)byte);
        else
            g_string_append_printf(out, style & STYLE_CASE ? "%%%02x" : "%%%02X", byte);
    }
}

// These three return false for a character that is written as it is.

static bool append_json(GString *out, unsigned style, gunichar point) {
    bool numbered = style & STYLE_ALL || (style & STYLE_ASCII && point >= 0x80) ||
                    styled_in(style, STYLE_MARKS, point, "<>&") ||
                    styled_in(style, STYLE_WEB, point, "'+=") ||
                    styled_in(style, STYLE_NUMERIC, point, "\"");
    gunichar quote = style & STYLE_BARE ? '\'' : '"';
    if (!numbered && point >= 0x20 && point != quote && point != '\\' &&
        !styled_in(style, STYLE_SLASH, point, "/"))
        return false;
    unsigned flags =
        (numbered ? JSON_ESCAPE_BY_NUMBER : 0) | (style & STYLE_CASE ? JSON_ESCAPE_UPPER_CASE : 0);
    char escape[JSON_LONGEST_ESCAPE];
    if (point == '\'' && !numbered)
        g_string_append(out, "\\'");
    else
        span_append(out, (Span){escape, json_write_escape(escape, point, flags)});
    return true;
}

static const char *entity_name(unsigned style, gunichar point) {
    if (style & STYLE_ALL || styled_in(style, STYLE_NUMERIC, point, "\""))
        return NULL;
    return point == '&'                           ? "&amp;"
           : point == '<'                         ? "&lt;"
           : point == '>'                         ? "&gt;"
           : point == '"'                         ? "&quot;"
           : (point == '\'' && style & STYLE_WEB) ? "&apos;"
                                                  : NULL;
}

static bool append_html(GString *out, unsigned style, gunichar point) {
    if (styled_in(style, STYLE_MARKS, point, "'") || styled_in(style, STYLE_BARE, point, "\""))
        return false;
    const char *name = entity_name(style, point);
    if (name)
        g_string_append(out, name);
    else if (point == '"' || point == '\'' || style & STYLE_ALL ||
             (style & STYLE_ASCII && point >= 0x80) || styled_in(style, STYLE_SLASH, point, "/="))
        g_string_append_printf(out, style & STYLE_DECIMAL ? "&#%u;" : "&#x%X;", point);
    else
        return false;
    return true;
}

static bool append_utf16(GString *out, bool big_endian, gunichar point) {
    gunichar units[2];
    for (size_t i = 0, count = utf16_split(point, units); i < count; i++) {
        g_string_append_c(out, (char)(big_endian ? units[i] >> 8 : units[i]));
        g_string_append_c(out, (char)(big_endian ? units[i] : units[i] >> 8));
    }
    return true;
}

static bool append_point(GString *out, Escaping escaping, unsigned style, gunichar point) {
    if (escaping == ESCAPING_JSON)
        return append_json(out, style, point);
    if (escaping == ESCAPING_HTML)
        return append_html(out, style, point);
    return escaping != ESCAPING_NONE && append_utf16(out, escaping == ESCAPING_UTF16BE, point);
}

void escape_append(GString *out, Escaping escaping, unsigned style, Span text) {
    if (recoding_of_escaping(escaping)) {
        recoding_append(out, recoding_of_escaping(escaping), text);
        return;
    }
    if (escaping == ESCAPING_PERCENT || escaping == ESCAPING_FORM) {
        append_percent(out, escaping == ESCAPING_FORM, style, text);
        return;
    }
    for (size_t at = 0; at < text.len;) {
        gunichar point;
        size_t len;
        bool valid = span_read_character(text, at, &point, &len);
        if (!valid || !append_point(out, escaping, style, point))
            span_append(out, span_slice(text, at, at + len));
        at += len;
    }
}
