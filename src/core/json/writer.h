// Writes JSON as it goes, with no tree; by default indented and in ASCII. A captured number stays
// as it was written, however long.
#pragma once

#include "core/base/output.h"
#include "core/json/escape.h"

typedef enum {
    JSON_SPACE_AFTER_COLON, // {"a": 1,"b": 2}
    JSON_SPACE_AFTER_BOTH,  // {"a": 1, "b": 2}
    JSON_NO_SPACE           // {"a":1,"b":2}
} JsonSpacing;

// Set `out`, and leave the rest zeroed but for the choices. These may change between two values.
typedef struct {
    GString *out;
    Output *output; // NULL unless `out` is its buffer
    GError **error; // of `output`; once it is set, what is written is discarded
    // No line breaks while this is set. For one nested value on a line of its own, set it after
    // the value's write_open, and clear it after its write_close.
    bool compact;
    JsonSpacing spacing;
    JsonEscaping escaping;
    unsigned depth; // a newline follows the value that closes to 0
    bool has_items; // the open container has
    bool after_key;
} JsonWriter;

// Writes the JSON out as it is made.
static inline JsonWriter json_to_output(Output *output, GError **error) {
    return (JsonWriter){.out = output_buffer(output), .output = output, .error = error};
}

// Names the next value. The functions below do the same, unless `key` is NULL.
void write_key(JsonWriter *json, Span key);

// `bracket` is one of {[ or ]}.
void write_open(JsonWriter *json, const char *key, char bracket);
void write_close(JsonWriter *json, char bracket);

// Absent is null. Bytes that are not UTF-8 are taken for Latin-1.
void write_text(JsonWriter *json, const char *key, Span text);
void write_string(JsonWriter *json, const char *key, const char *string);
void write_strings(JsonWriter *json, const char *key, const GPtrArray *strings);

// Each byte becomes the code point of the same number. Absent is the empty string.
void write_latin1(JsonWriter *json, const char *key, Span bytes);

// `literal` is JSON already.
void write_literal(JsonWriter *json, const char *key, Span literal);
void write_count(JsonWriter *json, const char *key, uint64_t count);
void write_integer(JsonWriter *json, const char *key, int64_t number);
void write_bool(JsonWriter *json, const char *key, bool value);
