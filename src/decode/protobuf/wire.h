// The wire format of Protocol Buffers: a message is a run of fields, each a tag and a value.
#pragma once

#include "core/base/span.h"

enum {
    PROTOBUF_MAX_DEPTH = 100 // as in Google's parsers
};

typedef enum {
    WIRE_VARINT,
    WIRE_FIXED64,
    WIRE_LENGTH,
    WIRE_GROUP,
    WIRE_GROUP_END,
    WIRE_FIXED32
} WireType;

// Its spans point into the message.
typedef struct {
    uint32_t number;
    WireType type;
    Span length;   // the bytes that give the value's length; empty for the other types
    Span bytes;    // the value; of a group, what stands between its tags
    uint64_t bits; // of a number
} WireField;

// Takes the next field off `rest`. False at its end, and where it is malformed.
bool wire_take_field(Span *rest, WireField *field);

// The same for a value with no tag, as in a packed list. `field->type` says which.
bool wire_take_value(Span *rest, WireField *field);

// Whether the bytes are whole fields and nothing else.
bool wire_is_message(Span bytes);

void wire_append_varint(GString *out, uint64_t number);
