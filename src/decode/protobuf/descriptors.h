// The names and types that descriptor sets give, as `protoc --descriptor_set_out` writes them.
#pragma once

#include "decode/protobuf/scalar.h"

typedef struct Descriptors Descriptors;

// A message or an enum. Its set owns it.
typedef struct ProtobufType ProtobufType;

// A field of a message, or a value of an enum.
typedef struct {
    Span name;
    ProtobufKind kind;
    Span type_name; // of a message or an enum, in full
    bool is_repeated;
    bool is_secret; // by the option debug_redact
} ProtobufMember;

Descriptors *descriptors_new(void);
void descriptors_free(Descriptors *descriptors);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Descriptors, descriptors_free)

// Adds a FileDescriptorSet, of which it keeps a copy. False if it is none, or describes no message.
bool descriptors_add(Descriptors *descriptors, Span bytes);

// Any code that reads a message may need its names, so a process has one set in use, until that is
// freed. Call this before other threads start.
void descriptors_use(const Descriptors *descriptors);

// These look in the set that is in use, and give NULL for what it lacks. `name` is such as
// "shop.Order", and `path` ends like "/shop.Orders/Get".
const ProtobufType *protobuf_type_named(Span name);
const ProtobufType *protobuf_type_of_call(Span path, bool of_answer);

// `type` may be NULL.
const ProtobufMember *protobuf_member(const ProtobufType *type, uint32_t number);
bool protobuf_type_is_map_entry(const ProtobufType *type);
bool protobuf_type_is_any(const ProtobufType *type);
