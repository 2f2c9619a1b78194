// The inner loop of writing a string, and of extraction: each byte as itself or as its escape.
// Private to json/.
#pragma once

#include "core/base/byte_vector.h"
#include "core/json/escape.h"

// What a byte past ASCII stands for.
typedef enum {
    CHARSET_LATIN1, // the code point of the same number
    CHARSET_UTF8    // part of a sequence, which is copied
} Charset;

// Controls, DEL and whatever is past ASCII. Adding one moves those last two below zero.
static inline ByteVector json_unprintable(ByteVector bytes) {
    typedef int8_t SignedBytes __attribute__((vector_size(sizeof(ByteVector))));
    return (ByteVector)((SignedBytes)(bytes + 1) <= ' ');
}

// The room that `len` bytes may need. Stores are wide, and may pass the end of the text.
static inline size_t json_escaped_room(size_t len) {
    return len * (sizeof "\\u0000" - 1) + 16;
}

// Returns the end of what it wrote.
char *json_escape_bytes(char *to, Span bytes, Charset charset, JsonEscaping escaping);
