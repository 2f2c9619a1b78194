#include "decode/protobuf/guess.h"

enum {
    LARGEST_USUAL_NUMBER = 32,
    LARGEST_LIKELY_NUMBER = 19000, // the reserved numbers start here
    FEWEST_NANOS = 1000,
    LONGEST_ID = 64
};

#define YEAR_2001 978307200
#define YEAR_2100 4102444800

bool bytes_are_text(Span bytes) {
    for (size_t i = 0; i < bytes.len; i++) {
        if (g_ascii_iscntrl(bytes.ptr[i]) && !byte_in(bytes.ptr[i], "\t\n\r"))
            return false;
    }
    return span_is_utf8(bytes);
}

// As a JWT, a password hash, a vendor's key and a URL have.
static bool has_telling_start(Span text) {
    size_t word = span_skip(text, 0, G_CSET_a_2_z);
    return span_starts_with(text, SPAN("eyJ")) || span_at(text, 0) == '$' ||
           (word > 1 && byte_in(span_at(text, word), "_-:"));
}

// A message of long strings is all printable: field 1 with a UUID is "\n$" and the UUID. But
// "Bearer " and a token of 96 bytes is field 8 only by chance, and "hi" is no number in field 13.
static bool text_is_message(Span text) {
    bool starts_with_field_1 = text.ptr[0] == '\n';
    bool starts_as_word = g_ascii_isalnum(text.ptr[0]) && g_ascii_isalnum(span_at(text, 1));
    size_t count = 0;
    WireField field;
    for (; text.len; count++) {
        if (!wire_take_field(&text, &field) || field.number > LARGEST_USUAL_NUMBER ||
            !(field.type == WIRE_LENGTH || (starts_with_field_1 && field.type == WIRE_VARINT)))
            return false;
    }
    return !starts_as_word || count > 1 || has_telling_start(field.bytes);
}

static bool is_padded(Span varint) {
    return varint.len > 1 && !varint.ptr[varint.len - 1];
}

// Random ids and keys have round lengths. Such bytes must be more like a message than others: their
// fields have small numbers in rising order, or one holds text.
static bool binary_is_message(Span bytes) {
    bool is_round = bytes.len >= 8 && bytes.len <= LONGEST_ID && bytes.len % 4 == 0;
    bool is_orderly = true;
    bool has_text = false;
    uint32_t last = 0;
    for (WireField field; bytes.len; last = field.number) {
        if (!wire_take_field(&bytes, &field) || field.type == WIRE_GROUP ||
            field.number >= LARGEST_LIKELY_NUMBER ||
            is_padded(field.type == WIRE_VARINT ? field.bytes : field.length))
            return false;
        is_orderly &= field.number >= last && field.number <= LARGEST_USUAL_NUMBER;
        has_text |= is_round && field.type == WIRE_LENGTH && field.bytes.len > 1 &&
                    bytes_are_text(field.bytes);
    }
    return !is_round || is_orderly || has_text;
}

// Without nanoseconds it stays a message, whose one number can be read as a time all the same.
static bool is_timestamp(Span bytes) {
    int64_t seconds = 0;
    uint64_t nanos = 0;
    return protobuf_read_timestamp(bytes, &seconds, &nanos) && seconds >= YEAR_2001 &&
           seconds < YEAR_2100 && nanos >= FEWEST_NANOS;
}

static ProtobufKind kind_of_bytes(Span bytes) {
    if (bytes_are_text(bytes))
        return bytes.len && text_is_message(bytes) ? PROTOBUF_MESSAGE : PROTOBUF_TEXT;
    return !binary_is_message(bytes) ? PROTOBUF_BYTES
           : is_timestamp(bytes)     ? PROTOBUF_TIMESTAMP
                                     : PROTOBUF_MESSAGE;
}

// The exponent of an integer's bits is far from that of any measurement.
ProtobufKind protobuf_guess_kind(const WireField *field) {
    switch (field->type) {
    case WIRE_VARINT:
        return PROTOBUF_VARINT;
    case WIRE_FIXED64:
        return ABS((int)(field->bits >> 52 & 0x7ff) - 1023) <= 44 ? PROTOBUF_DOUBLE
                                                                  : PROTOBUF_FIXED64;
    case WIRE_FIXED32:
        return ABS((int)(field->bits >> 23 & 0xff) - 127) <= 24 ? PROTOBUF_FLOAT : PROTOBUF_FIXED32;
    case WIRE_LENGTH:
        return kind_of_bytes(field->bytes);
    default:
        return PROTOBUF_MESSAGE;
    }
}
