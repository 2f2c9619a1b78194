// JSON as spans of the caller's bytes. Numbers keep their spelling, and objects their order and
// duplicate keys.
#pragma once

#include "core/base/arena.h"
#include "core/json/cursor.h"

enum {
    JSON_MAX_DEPTH = 512
};

typedef enum {
    JSON_KIND_NULL,
    JSON_KIND_BOOLEAN,
    JSON_KIND_NUMBER,
    JSON_KIND_STRING,
    JSON_KIND_ARRAY,
    JSON_KIND_OBJECT
} JsonKind;

typedef struct JsonNode {
    JsonKind kind;
    Span key;               // unescaped; absent unless the node is a member of an object
    Span raw_key;           // as written, without the quotes
    Span raw;               // the whole value as written, with its quotes or brackets
    Span text;              // a string unescaped; anything else as written
    struct JsonNode *first; // an array's items or an object's members
    struct JsonNode *next;
    size_t count;
} JsonNode;

// Parses one strict JSON text, after an optional BOM. The nodes live in `arena` and point into
// `text`. Returns NULL for anything else, with the offset of the fault in `fault`, if given.
JsonNode *json_parse(Arena *arena, Span text, size_t *fault);

// The same for the one value at the cursor, which it leaves after that or at the fault.
JsonNode *json_parse_next(Arena *arena, JsonCursor *cursor);

// The last member with this key, as most parsers take it; or NULL. `object` may be NULL.
const JsonNode *json_member(const JsonNode *object, Span key);

const char *json_kind_name(JsonKind kind);

// Appends "/" and the key, with ~ and / escaped as in RFC 6901.
void json_pointer_append(GString *pointer, Span key);
