// A tree of Protocol Buffers as JSON whose keys do not repeat, for what only reads JSON.
#pragma once

#include "decode/document/protobuf.h"

typedef enum {
    PROTOBUF_JSON_LISTS, // {"#2": [5, 6]}, for a schema: a number alone would pass for an id
    PROTOBUF_JSON_PLACES // {"2[0]": 5, "2[1]": 6}, whose pointers are the verdict's places
} ProtobufJsonStyle;

// The result lives in `arena`.
Span protobuf_to_json(Arena *arena, const Node *root, ProtobufJsonStyle style);
