#include "sanitise/corpus/body.h"

#include "core/json/quote.h"

enum {
    PIECE = 3 * 64 * 1024 // base64 pads none but the last
};

static void append_base64(GString *out, Span bytes) {
    int state = 0;
    int save = 0;
    size_t len = out->len;
    g_string_set_size(out, len + (bytes.len / 3 + 2) * 4);
    len += g_base64_encode_step((const guchar *)bytes.ptr, bytes.len, FALSE, out->str + len, &state,
                                &save);
    len += g_base64_encode_close(FALSE, out->str + len, &state, &save);
    g_string_truncate(out, len);
}

BodyEncoding corpus_body_encoding(Span body) {
    if (span_is_ascii(body))
        return BODY_ASCII;
    return span_is_utf8(body) ? BODY_UTF8 : BODY_BASE64;
}

Span corpus_append_piece(GString *out, Span bytes, BodyEncoding encoding) {
    size_t len = MIN(bytes.len, PIECE);
    while (encoding == BODY_UTF8 && (span_at(bytes, len) & 0xc0) == 0x80)
        len--;
    Span piece = span_slice(bytes, 0, len);
    if (encoding == BODY_ASCII)
        json_escape_ascii(out, piece, JSON_TO_ONE_LINE);
    else if (encoding == BODY_UTF8)
        json_escape_utf8(out, piece, JSON_TO_ONE_LINE);
    else
        append_base64(out, piece);
    return span_from(bytes, len);
}
