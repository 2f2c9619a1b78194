// Reads a message's fields, each as its descriptor says or else as its bytes suggest. The walk, the
// document tree and the splice all read with this, so they agree on what is nested in what.
#pragma once

#include "core/message/message.h"
#include "decode/protobuf/descriptors.h"

enum {
    PROTOBUF_LONGEST_IN_HEX = 4096 // longer bytes are a file, and no value
};

// Its spans point into the message.
typedef struct {
    WireField wire;
    ProtobufKind kind;
    const ProtobufMember *member; // NULL if it has no name
    const ProtobufType *type;     // of a message or an enum; NULL if that is not known
    unsigned depth;               // 0 for the outermost message, which is no field
} ProtobufValue;

// Whether `content`, which is the body of `carrier` or one of its gRPC messages, is Protocol
// Buffers by its type, and well formed. `root` is then the outermost message. `carrier` may be
// NULL.
bool protobuf_open(const Message *carrier, bool is_answer, Span content, ProtobufValue *root);

// The same for bytes that no header describes.
static inline ProtobufValue protobuf_root(Span content, const ProtobufType *type) {
    return (ProtobufValue){{.type = WIRE_LENGTH, .bytes = content}, PROTOBUF_MESSAGE, .type = type};
}

typedef struct {
    const ProtobufValue *outer;
    Span rest;
    Span type_url; // of an Any
} ProtobufReader;

// `outer` is a message or a packed list, and must outlive the reader.
static inline ProtobufReader protobuf_reader(const ProtobufValue *outer) {
    return (ProtobufReader){outer, outer->wire.bytes, SPAN_ABSENT};
}

// False at the end. Each item of a packed list has the number and the member of the list.
bool protobuf_next(ProtobufReader *reader, ProtobufValue *value);

static inline bool protobuf_has_children(const ProtobufValue *value) {
    return value->kind == PROTOBUF_MESSAGE || value->kind == PROTOBUF_PACKED;
}

// Whether the value's bytes could also be read as that kind.
bool protobuf_may_be(const ProtobufValue *value, ProtobufKind kind);

// Visits each value inside `outer` that has no children, at any depth.
typedef void (*ProtobufVisitor)(const ProtobufValue *value, void *context);
void protobuf_visit_leaves(const ProtobufValue *outer, ProtobufVisitor visit, void *context);
