// Writes indented JSON in ASCII. Unlike Jansson, it keeps a captured number as it was written,
// however long, and needs no tree.
#pragma once

#include "core/base/output.h"

// Set `out`, and zero the rest.
typedef struct {
    GString *out;
    Output *output; // NULL unless `out` is its buffer
    GError **error; // of `output`; once it is set, what is written is discarded
    // No line breaks while this is set. For one nested value on a line of its own, set it after
    // the value's write_open, and clear it after its write_close.
    bool compact;
    unsigned depth;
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

// `literal` is JSON already.
void write_literal(JsonWriter *json, const char *key, Span literal);
void write_count(JsonWriter *json, const char *key, uint64_t count);
void write_bool(JsonWriter *json, const char *key, bool value);
