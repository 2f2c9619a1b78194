#include "decode/values/recoding.h"

#include "core/base/base64.h"

static const char *const NAMES[RECODING_COUNT] = {
    "plain",          "latin1", "widened",  "crlf",    "lf",          "bytes",
    "timestamp",      "varint", "zigzag",   "fixed64", "double",      "fixed32",
    "float",          "hex",    "hex-case", "base64",  "base64-bare", "base64-web",
    "base64-web-bare"};

const char *recoding_name(Recoding recoding) {
    return NAMES[recoding];
}

Recoding recoding_named(Span name) {
    for (Recoding recoding = 0; recoding < RECODING_COUNT; recoding++) {
        if (span_equal(name, span_of_string(NAMES[recoding])))
            return recoding;
    }
    return RECODING_NONE;
}

ProtobufKind protobuf_kind_of_recoding(Recoding recoding) {
    static const ProtobufKind kinds[] = {PROTOBUF_BYTES,   PROTOBUF_TIMESTAMP, PROTOBUF_VARINT,
                                         PROTOBUF_ZIGZAG,  PROTOBUF_FIXED64,   PROTOBUF_DOUBLE,
                                         PROTOBUF_FIXED32, PROTOBUF_FLOAT};
    return recoding >= RECODING_BYTES && recoding <= RECODING_FLOAT
               ? kinds[recoding - RECODING_BYTES]
               : PROTOBUF_TEXT;
}

// A sign changes how a number is read, but not how it is written.
Recoding recoding_of_protobuf(ProtobufKind kind) {
    for (Recoding recoding = RECODING_BYTES; recoding <= RECODING_FLOAT; recoding++) {
        if (protobuf_kind_of_recoding(recoding) == kind)
            return recoding;
    }
    static const Recoding by_type[] = {[WIRE_VARINT] = RECODING_VARINT,
                                       [WIRE_FIXED64] = RECODING_FIXED64,
                                       [WIRE_FIXED32] = RECODING_FIXED32};
    return by_type[protobuf_wire_type(kind)];
}

static bool append_converted(GString *out, Span text, const char *to, const char *from) {
    size_t len = 0;
    g_autofree char *bytes = g_convert(text.ptr, (gssize)text.len, to, from, NULL, &len, NULL);
    if (bytes)
        span_append(out, (Span){bytes, len});
    return bytes != NULL;
}

static void append_lines(GString *out, Span text, Span line_end) {
    for (Span line; span_split(&text, '\n', &line);) {
        line.len -= text.ptr && span_ends_with(line, SPAN("\r"));
        span_append(out, line);
        span_append(out, text.ptr ? line_end : SPAN(""));
    }
}

static void append_hex(GString *out, Span text, const char *digits) {
    for (size_t i = 0; i < text.len; i++) {
        g_string_append_c(out, digits[(unsigned char)text.ptr[i] >> 4]);
        g_string_append_c(out, digits[text.ptr[i] & 15]);
    }
}

static void append_base64(GString *out, Span text, Recoding recoding) {
    bool is_web = recoding == RECODING_BASE64_WEB || recoding == RECODING_BASE64_WEB_BARE;
    g_autofree char *encoded =
        is_web ? base64url_encode(text) : g_base64_encode((const guchar *)text.ptr, text.len);
    bool bare = recoding == RECODING_BASE64_BARE || recoding == RECODING_BASE64_WEB_BARE;
    span_append(out, (Span){encoded, strcspn(encoded, bare ? "=" : "")});
}

bool recoding_append(GString *out, Recoding recoding, Span text) {
    if (protobuf_kind_of_recoding(recoding) != PROTOBUF_TEXT) {
        protobuf_append_wire(out, protobuf_kind_of_recoding(recoding), text);
        return true;
    }
    if (!text.len)
        return true;
    switch (recoding) {
    case RECODING_NONE:
        span_append(out, text);
        return true;
    case RECODING_LATIN1:
        return append_converted(out, text, "ISO-8859-1", "UTF-8");
    case RECODING_WIDENED:
        return append_converted(out, text, "UTF-8", "ISO-8859-1");
    case RECODING_CRLF:
    case RECODING_LF:
        append_lines(out, text, recoding == RECODING_LF ? SPAN("\n") : SPAN("\r\n"));
        return true;
    case RECODING_HEX:
    case RECODING_HEX_UPPER:
        append_hex(out, text, recoding == RECODING_HEX ? "0123456789abcdef" : "0123456789ABCDEF");
        return true;
    default:
        append_base64(out, text, recoding);
        return true;
    }
}

Recoding recoding_between(Span text, Span written) {
    g_autoptr(GString) attempt = g_string_new(NULL);
    for (Recoding recoding = RECODING_HEX; recoding < RECODING_COUNT; recoding++) {
        recoding_append(g_string_truncate(attempt, 0), recoding, text);
        if (span_equal(span_of_buffer(attempt), written))
            return recoding;
    }
    return RECODING_NONE;
}

void hex_decode_append(GString *out, Span text) {
    size_t len = out->len;
    char *bytes = g_string_set_size(out, len + text.len / 2)->str;
    unsigned bits = 1;
    for (size_t i = 0; i < text.len; i++) {
        char digit = text.ptr[i];
        if (!g_ascii_isxdigit(digit))
            continue;
        bits = bits << 4 | (unsigned)((digit & 15) + (digit > '9' ? 9 : 0));
        if (bits > UINT8_MAX) {
            bytes[len++] = (char)bits;
            bits = 1;
        }
    }
    g_string_truncate(out, len);
}

GString *base64_decode_text(Span text) {
    if (span_skip_alnum(text, 0, "+/-_=") < text.len)
        return NULL;
    g_autoptr(GString) bytes = base64_decode(text);
    for (size_t i = 0; i < bytes->len; i++) {
        if (!g_ascii_isprint(bytes->str[i]) && !g_ascii_isspace(bytes->str[i]))
            return NULL;
    }
    return bytes->len ? g_steal_pointer(&bytes) : NULL;
}

Recoding binary_metadata_decode(GString *out, Span name, Span written) {
    if (!span_ends_with_nocase(name, SPAN("-bin")) || !written.len ||
        span_skip_alnum(written, 0, "+/=") < written.len)
        return RECODING_NONE;
    base64_decode_append(out, written);
    Recoding recoding = recoding_between(span_of_buffer(out), written);
    return recoding >= RECODING_BASE64 ? recoding : RECODING_NONE;
}
