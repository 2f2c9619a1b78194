#include "formats/curl/shell.h"

enum {
    // Bytes for each printf, which need not be built into the shell.
    PRINTED_AT_ONCE = 2000,
    // Linux passes no longer argument than 128 KiB.
    WORD_MAX = 120 * 1024
};

bool shell_fits_word(Span text) {
    return text.len <= WORD_MAX && span_find_byte(text, '\0') == SPAN_NOT_FOUND &&
           span_find_byte(text, '\n') == SPAN_NOT_FOUND;
}

// The length of the character that `text` begins with, if it can be shown as it is; else 0.
static size_t showable_length(Span text) {
    if (!(text.ptr[0] & 0x80))
        return g_ascii_isprint(text.ptr[0]) ? 1 : 0;
    gunichar point = g_utf8_get_char_validated(text.ptr, (gssize)MIN(text.len, 4));
    return g_unichar_validate(point) && g_unichar_isgraph(point)
               ? (size_t)g_unichar_to_utf8(point, NULL)
               : 0;
}

void shell_append_quoted(GString *out, Span text) {
    // A word that is appended in parts reads better as 'ab' than as 'a''b'.
    bool quoting = span_ends_with(span_of_buffer(out), SPAN("'")) &&
                   !span_ends_with(span_of_buffer(out), SPAN("\\'"));
    g_string_truncate(out, out->len - quoting);
    while (text.len) {
        size_t len = text.ptr[0] == '\'' ? 0 : showable_length(text);
        if (quoting != (len > 0))
            g_string_append_c(out, '\'');
        quoting = len > 0;
        if (len)
            span_append(out, span_slice(text, 0, len));
        else if (text.ptr[0] == '\'')
            g_string_append(out, "\\'");
        else
            g_string_append_printf(out, "\"$(printf '\\%03o')\"", (unsigned char)text.ptr[0]);
        text = span_from(text, MAX(len, 1));
    }
    if (quoting)
        g_string_append_c(out, '\'');
}

// Appends the first character of `bytes` as a quoted printf format spells it. Returns its length.
static size_t append_format_character(GString *out, Span bytes, bool is_first) {
    static const char specials[] = "%\\'\n\r\t";
    static const char *const spellings[] = {"%%", "\\\\", "'\\''", "\\n", "\\r", "\\t"};
    char byte = bytes.ptr[0];
    // A format that starts with a dash would be taken for an option.
    size_t len = is_first && byte == '-' ? 0 : showable_length(bytes);
    if (byte_in(byte, specials))
        g_string_append(out, spellings[strchr(specials, byte) - specials]);
    else if (len)
        span_append(out, span_slice(bytes, 0, len));
    else
        g_string_append_printf(out, "\\%03o", (unsigned char)byte);
    return MAX(len, 1);
}

void shell_append_printing(GString *out, const char *indent, Span bytes) {
    while (bytes.len) {
        g_string_append(g_string_append(out, indent), "printf '");
        size_t at = 0;
        while (at < MIN(bytes.len, PRINTED_AT_ONCE))
            at += append_format_character(out, span_from(bytes, at), at == 0);
        g_string_append(out, "'\n");
        bytes = span_from(bytes, at);
    }
}
