#include "core/base/base64.h"

// One more than a digit's value, or 0.
static inline unsigned base64_digit(char byte) {
    if (byte >= 'a')
        return byte <= 'z' ? (unsigned)(byte - 'a') + 27 : 0;
    if (byte >= 'A' && byte <= 'Z')
        return (unsigned)(byte - 'A') + 1;
    if (byte >= '0' && byte <= '9')
        return (unsigned)(byte - '0') + 53;
    return byte_in(byte, "+-") ? 63 : byte_in(byte, "/_") ? 64 : 0;
}

void base64_decode_append(GString *out, Span text) {
    size_t len = out->len;
    char *bytes = g_string_set_size(out, len + text.len)->str;
    unsigned bits = 0;
    unsigned held = 0;
    for (size_t i = 0; i < text.len; i++) {
        unsigned digit = base64_digit(text.ptr[i]);
        if (!digit)
            continue;
        bits = bits << 6 | (digit - 1);
        held += 6;
        if (held >= 8) {
            held -= 8;
            bytes[len++] = (char)(bits >> held);
        }
    }
    g_string_truncate(out, len);
}

GString *base64_decode(Span text) {
    GString *bytes = g_string_new(NULL);
    base64_decode_append(bytes, text);
    return bytes;
}

char *base64url_encode(Span bytes) {
    char *encoded = g_base64_encode((const guchar *)bytes.ptr, bytes.len);
    return g_strdelimit(g_strdelimit(encoded, "+", '-'), "/", '_');
}
