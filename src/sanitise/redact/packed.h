// A body that is a compressed file, though no header says so, as a field of its own.
#pragma once

#include "decode/values/field.h"

typedef struct {
    GString *content; // NULL for any other field
    bool past_limit;  // the content is only its start
    Message message;
    Field field;
} PackedBody;

void packed_body_open(PackedBody *packed, const Field *body, size_t limit);
void packed_body_close(PackedBody *packed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PackedBody, packed_body_close)
