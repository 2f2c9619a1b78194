// What a message's headers say of its body's extent (RFC 9112, section 6.3).
#pragma once

#include "core/message/message.h"

typedef struct {
    Framing framing; // FRAMING_NONE if they say nothing that can be used
    uint64_t length;
    const char *fault; // how they break the rules and what was made of it, or NULL
} DeclaredBody;

DeclaredBody declared_body(const Headers *headers, bool is_request);

// The number that a chunk's size line begins with. False if it is no such line.
bool chunk_size_parse(Span line, uint64_t *size);

// Whether a body cannot be found or checked for secrets without this header line.
bool field_line_describes_body(Span line);
