// What a field's bytes are taken for, and its value as text and back.
#pragma once

#include "decode/protobuf/wire.h"

typedef enum {
    PROTOBUF_MESSAGE,
    PROTOBUF_TEXT,
    PROTOBUF_BYTES,     // in hex
    PROTOBUF_PACKED,    // a list of numbers
    PROTOBUF_TIMESTAMP, // google.protobuf.Timestamp, as in RFC 3339
    PROTOBUF_BOOL,
    PROTOBUF_ENUM,
    PROTOBUF_VARINT, // of unknown sign: only a number near zero is taken to be negative
    PROTOBUF_UINT,
    PROTOBUF_INT,
    PROTOBUF_ZIGZAG,
    PROTOBUF_FIXED64,
    PROTOBUF_SFIXED64,
    PROTOBUF_DOUBLE,
    PROTOBUF_FIXED32,
    PROTOBUF_SFIXED32,
    PROTOBUF_FLOAT
} ProtobufKind;

static inline bool protobuf_kind_is_number(ProtobufKind kind) {
    return kind >= PROTOBUF_VARINT;
}

WireType protobuf_wire_type(ProtobufKind kind);

// Whether the bytes are a Timestamp of the years 1 to 9999. `nanos` and `seconds` are then set.
bool protobuf_read_timestamp(Span bytes, int64_t *seconds, uint64_t *nanos);

// Appends the value of a field that is of this kind, and is no message. An enum is its number.
void protobuf_append_text(GString *out, ProtobufKind kind, const WireField *field);

// The reverse, without a tag or a length. What is no number or no time is written as zero, and what
// is no hex as it stands.
void protobuf_append_wire(GString *out, ProtobufKind kind, Span text);
