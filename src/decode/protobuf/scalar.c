#include "decode/protobuf/scalar.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

enum {
    NANOS_PER_SECOND = 1000000000,
    NANO_DIGITS = 9
};

#define NEAR_ZERO ((int64_t)1 << 40)
#define YEAR_1 (-62135596800)
#define YEAR_10000 253402300800

WireType protobuf_wire_type(ProtobufKind kind) {
    return kind >= PROTOBUF_FIXED32   ? WIRE_FIXED32
           : kind >= PROTOBUF_FIXED64 ? WIRE_FIXED64
           : kind >= PROTOBUF_BOOL    ? WIRE_VARINT
                                      : WIRE_LENGTH;
}

bool protobuf_read_timestamp(Span bytes, int64_t *seconds, uint64_t *nanos) {
    uint64_t parts[2] = {0, 0};
    uint32_t last = 0;
    for (WireField field; bytes.len; last = field.number) {
        if (!wire_take_field(&bytes, &field) || field.type != WIRE_VARINT || field.number <= last ||
            field.number > G_N_ELEMENTS(parts))
            return false;
        parts[field.number - 1] = field.bits;
    }
    *seconds = (int64_t)parts[0];
    *nanos = parts[1];
    return *seconds >= YEAR_1 && *seconds < YEAR_10000 && *nanos < NANOS_PER_SECOND;
}

// A fraction always has nine digits, so that a clock's notation does not change by chance.
static void append_timestamp(GString *out, Span bytes) {
    int64_t seconds = 0;
    uint64_t nanos = 0;
    if (!protobuf_read_timestamp(bytes, &seconds, &nanos))
        return;
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(seconds);
    g_autofree char *rest = g_date_time_format(time, "%m-%dT%T");
    g_string_append_printf(out, "%04d-%s", g_date_time_get_year(time), rest);
    if (nanos)
        g_string_append_printf(out, ".%09" PRIu64, nanos);
    g_string_append_c(out, 'Z');
}

// With the fewest digits that give the same number again.
static void append_real(GString *out, double number, bool is_float) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (int digits = is_float ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        char format[sizeof "%.17g"];
        g_snprintf(format, sizeof format, "%%.%dg", digits);
        double read = g_ascii_strtod(g_ascii_formatd(text, sizeof text, format, number), NULL);
        if (is_float ? fabs(read) <= FLT_MAX && (float)read == (float)number : read == number)
            break;
    }
    g_string_append(out, text);
}

static void append_hex(GString *out, Span bytes) {
    for (size_t i = 0; i < 2 * bytes.len; i++)
        g_string_append_c(
            out, "0123456789abcdef"[(unsigned char)bytes.ptr[i / 2] >> (i % 2 ? 0 : 4) & 15]);
}

typedef union {
    uint64_t bits;
    double number;
} DoubleBits;

typedef union {
    uint32_t bits;
    float number;
} FloatBits;

void protobuf_append_text(GString *out, ProtobufKind kind, const WireField *field) {
    uint64_t bits = kind == PROTOBUF_ZIGZAG     ? field->bits >> 1 ^ -(field->bits & 1)
                    : kind == PROTOBUF_SFIXED32 ? (uint64_t)(int32_t)field->bits
                                                : field->bits;
    bool is_unsigned = kind == PROTOBUF_UINT || kind == PROTOBUF_FIXED64 ||
                       (kind == PROTOBUF_VARINT && (int64_t)bits < -NEAR_ZERO);
    if (kind == PROTOBUF_TEXT)
        span_append(out, field->bytes);
    else if (kind == PROTOBUF_TIMESTAMP)
        append_timestamp(out, field->bytes);
    else if (protobuf_wire_type(kind) == WIRE_LENGTH)
        append_hex(out, field->bytes);
    else if (kind == PROTOBUF_BOOL)
        g_string_append(out, bits ? "true" : "false");
    else if (kind == PROTOBUF_DOUBLE)
        append_real(out, (DoubleBits){bits}.number, false);
    else if (kind == PROTOBUF_FLOAT)
        append_real(out, (FloatBits){(uint32_t)bits}.number, true);
    else if (is_unsigned)
        g_string_append_printf(out, "%" PRIu64, bits);
    else
        g_string_append_printf(out, "%" PRId64, (int64_t)bits);
}

// GLib keeps microseconds, so the fraction is read here.
static void write_timestamp(GString *out, const char *text) {
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);
    const char *digit = time ? strchr(text, '.') : NULL;
    uint64_t nanos = 0;
    for (int i = 0; digit && i < NANO_DIGITS; i++)
        nanos = nanos * 10 + (g_ascii_isdigit(digit[1]) ? (uint64_t)(*++digit - '0') : 0);
    wire_append_varint(g_string_append_c(out, 1 << 3),
                       time ? (uint64_t)g_date_time_to_unix(time) : 0);
    if (nanos)
        wire_append_varint(g_string_append_c(out, 2 << 3), nanos);
}

static void write_bytes(GString *out, Span hex) {
    if (hex.len % 2 || span_skip(hex, 0, "0123456789abcdefABCDEF") < hex.len) {
        span_append(out, hex);
        return;
    }
    for (size_t at = 0; at < hex.len; at += 2) {
        uint32_t byte = 0;
        span_read_hex(hex, at, 2, &byte);
        g_string_append_c(out, (char)byte);
    }
}

static uint64_t bits_of(ProtobufKind kind, const char *text) {
    double real = g_ascii_strtod(text, NULL);
    if (kind == PROTOBUF_DOUBLE)
        return (DoubleBits){.number = real}.bits;
    if (kind == PROTOBUF_FLOAT)
        return (FloatBits){.number = (float)real}.bits;
    // A minus sign gives the two's complement.
    uint64_t bits = g_ascii_strtoull(text, NULL, 10);
    return kind == PROTOBUF_ZIGZAG ? bits << 1 ^ -(bits >> 63) : bits;
}

void protobuf_append_wire(GString *out, ProtobufKind kind, Span text) {
    WireType type = protobuf_wire_type(kind);
    if (type == WIRE_LENGTH && kind != PROTOBUF_TIMESTAMP) {
        (kind == PROTOBUF_TEXT ? span_append : write_bytes)(out, text);
        return;
    }
    g_autofree char *string = g_strndup(text.ptr ?: "", text.len);
    uint64_t bits = bits_of(kind, string);
    uint64_t little = GUINT64_TO_LE(bits);
    if (kind == PROTOBUF_TIMESTAMP)
        write_timestamp(out, string);
    else if (type == WIRE_VARINT)
        wire_append_varint(out, bits);
    else
        span_append(out, (Span){(const char *)&little, type == WIRE_FIXED64 ? 8 : 4});
}
