#include "sanitise/corpus/text.h"

#include "sanitise/corpus/spell.h"

enum {
    PIECE = 3 * 64 * 1024, // base64 pads none but the last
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

static void append_spelt(GString *out, Span bytes, Alphabet alphabet) {
    for (size_t at = 0; at < bytes.len; at += SLICE) {
        Span slice = span_slice(bytes, at, MIN(at + SLICE, bytes.len));
        char *to = make_room(out, spell_room(slice.len));
        written(out, spell_json(to, slice, alphabet));
    }
}

static inline bool append_plain(GString *out, Span bytes) {
    char *to = make_room(out, LONGEST_PLAIN + 2);
    if (!spell_plainly(to + 1, bytes))
        return false;
    to[0] = to[bytes.len + 1] = '"';
    written(out, to + bytes.len + 2);
    return true;
}

void corpus_append_latin1(GString *out, Span bytes) {
    if (append_plain(out, bytes))
        return;
    g_string_append_c(out, '"');
    append_spelt(out, bytes, ALPHABET_LATIN1);
    g_string_append_c(out, '"');
}

static void append_beyond_ascii(GString *out, Span text) {
    size_t start = 0;
    for (size_t at = 0; at < text.len; at++) {
        if (text.ptr[at] != '\xc2' && text.ptr[at] != '\xe2')
            continue;
        gunichar code = g_utf8_get_char(text.ptr + at);
        if (code != 0x85 && code != 0x2028 && code != 0x2029)
            continue;
        append_spelt(out, span_slice(text, start, at), ALPHABET_UTF8);
        g_string_append_printf(out, "\\u%04x", code);
        start = at + (size_t)g_unichar_to_utf8(code, NULL);
    }
    append_spelt(out, span_from(text, start), ALPHABET_UTF8);
}

static void append_base64(GString *out, Span bytes) {
    int state = 0;
    int save = 0;
    char *to = make_room(out, (bytes.len / 3 + 2) * 4);
    to += g_base64_encode_step((const guchar *)bytes.ptr, bytes.len, FALSE, to, &state, &save);
    to += g_base64_encode_close(FALSE, to, &state, &save);
    written(out, to);
}

BodyEncoding corpus_content_kind(Span bytes) {
    if (spell_is_ascii(bytes))
        return CONTENT_ASCII;
    return span_is_utf8(bytes) ? CONTENT_UTF8 : CONTENT_BINARY;
}

Span corpus_append_piece(GString *out, Span bytes, BodyEncoding kind) {
    size_t len = MIN(bytes.len, PIECE);
    while (kind == CONTENT_UTF8 && (span_at(bytes, len) & 0xc0) == 0x80)
        len--;
    Span piece = span_slice(bytes, 0, len);
    if (kind == CONTENT_ASCII)
        append_spelt(out, piece, ALPHABET_UTF8);
    else if (kind == CONTENT_UTF8)
        append_beyond_ascii(out, piece);
    else
        append_base64(out, piece);
    return span_from(bytes, len);
}

bool corpus_append_utf8(GString *out, Span bytes) {
    if (append_plain(out, bytes))
        return true;
    BodyEncoding kind = corpus_content_kind(bytes);
    if (kind == CONTENT_BINARY)
        return false;
    g_string_append_c(out, '"');
    while (bytes.len)
        bytes = corpus_append_piece(out, bytes, kind);
    g_string_append_c(out, '"');
    return true;
}
