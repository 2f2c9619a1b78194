#include "core/json/quote.h"

#include "core/json/escape_bytes.h"

enum {
    LONGEST_PLAIN = 32,
    SLICE = 4096 // room is made for a slice at a time, so a huge body needs no huge reserve
};

// Where to write at most `room` more bytes; finish with `written`.
static inline char *make_room(GString *out, size_t room) {
    size_t len = out->len;
    if (len + room >= out->allocated_len)
        g_string_truncate(g_string_set_size(out, len + room), len);
    return out->str + len;
}

static inline void written(GString *out, char *end) {
    *end = '\0';
    out->len = (size_t)(end - out->str);
}

static void append_escaped(GString *out, Span bytes, Charset charset, JsonEscaping escaping) {
    for (size_t at = 0; at < bytes.len; at += SLICE) {
        Span slice = span_slice(bytes, at, MIN(at + SLICE, bytes.len));
        char *to = make_room(out, json_escaped_room(slice.len));
        written(out, json_escape_bytes(to, slice, charset, escaping));
    }
}

// The two ends of `size` bytes cover the text, so there is no loop whose length must be predicted.
// Returns whether they need no escape.
static inline bool copy_ends(char *to, Span bytes, size_t size) {
    ByteVector ends = byte_vector_of_ends(bytes.ptr, bytes.len, size);
    memcpy(to, bytes.ptr, size);
    memcpy(to + bytes.len - size, bytes.ptr + bytes.len - size, size);
    return !byte_vector_bits(json_unprintable(ends) | (ByteVector)((ends == '"') | (ends == '\\')));
}

// Copies 4 to LONGEST_PLAIN bytes of ASCII that need no escape, as most names and values in a head
// are. False for any other text, of which it may have copied some.
static inline bool copy_plain(char *to, Span bytes) {
    if (bytes.len < 8)
        return bytes.len >= 4 && copy_ends(to, bytes, 4);
    if (bytes.len <= 16)
        return copy_ends(to, bytes, 8);
    size_t rest = bytes.len - 16;
    return bytes.len <= LONGEST_PLAIN && copy_ends(to, span_slice(bytes, 0, 16), 8) &&
           copy_ends(to + rest, span_from(bytes, rest), 8);
}

ALWAYS_INLINE bool quote_plain(GString *out, Span bytes) {
    char *to = make_room(out, LONGEST_PLAIN + 2);
    if (!copy_plain(to + 1, bytes))
        return false;
    to[0] = to[bytes.len + 1] = '"';
    written(out, to + bytes.len + 2);
    return true;
}

void json_escape_ascii(GString *out, Span piece, JsonEscaping escaping) {
    append_escaped(out, piece, CHARSET_UTF8, escaping);
}

void json_escape_utf8(GString *out, Span piece, JsonEscaping escaping) {
    size_t start = 0;
    for (size_t at = 0; (at = span_skip_ascii(piece, at)) < piece.len; at++) {
        // Only a character's first byte; and U+0085, U+2028 and U+2029 start with one of these two.
        uint8_t byte = (uint8_t)piece.ptr[at];
        if (byte < 0xc2 || (escaping != JSON_TO_ASCII && byte != 0xc2 && byte != 0xe2))
            continue;
        gunichar point = g_utf8_get_char(piece.ptr + at);
        if (!json_needs_escape(escaping, point))
            continue;
        append_escaped(out, span_slice(piece, start, at), CHARSET_UTF8, escaping);
        char *to = make_room(out, JSON_LONGEST_ESCAPE);
        written(out, to + json_write_escape(to, point, 0));
        start = at + (size_t)g_unichar_to_utf8(point, NULL);
    }
    append_escaped(out, span_from(piece, start), CHARSET_UTF8, escaping);
}

void json_quote_latin1(GString *out, Span bytes, JsonEscaping escaping) {
    if (quote_plain(out, bytes))
        return;
    g_string_append_c(out, '"');
    append_escaped(out, bytes, CHARSET_LATIN1, escaping);
    g_string_append_c(out, '"');
}

void json_quote_text(GString *out, Span bytes, JsonEscaping escaping) {
    if (quote_plain(out, bytes))
        return;
    g_string_append_c(out, '"');
    if (span_is_ascii(bytes) || !span_is_utf8(bytes))
        append_escaped(out, bytes, CHARSET_LATIN1, escaping);
    else
        json_escape_utf8(out, bytes, escaping);
    g_string_append_c(out, '"');
}
