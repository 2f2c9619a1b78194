// Protocol Buffers as a document: an object whose members may repeat, as the elements of XML do.
// A member's `key` is its field's number, and so is its `name` unless a descriptor gives one. Bytes
// are a string in hex, and an enum or a Timestamp is a string too. Since the wire's bytes are not
// for reading, `raw` is the same value in JSON.
#pragma once

#include "decode/document/node.h"
#include "decode/values/field.h"

// NULL unless the field is Protocol Buffers, with no more values than a tree may hold. The
// transaction's records tell a secret's zero from a real one, and what a placeholder stands for.
Node *protobuf_parse(Arena *arena, const Transaction *transaction, const Field *field);

// The same for the body of the request or the response, and for one of the messages.
Node *protobuf_parse_body(Arena *arena, const Transaction *transaction, Role role);
Node *protobuf_parse_message(Arena *arena, const Transaction *transaction, size_t position);

// Without a descriptor, a random value now and then looks like another kind. This reads `node` as
// `model` was read, if its bytes allow that; else it returns `node`.
const Node *protobuf_read_like(Arena *arena, const Node *node, const Node *model);

// What a node of such a tree was read from; NULL for any other, and for an empty message's root.
const ProtobufValue *node_protobuf(const Node *node);

// Whether it is one of several members that are, or may be, the entries of a map.
bool node_is_map_entry(const Node *node);
