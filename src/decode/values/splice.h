// Edits a field. In Protocol Buffers, that changes the length of each field around an edit too.
#pragma once

#include "decode/values/field.h"

// The field's bytes with each edit made, in `arena`. Edits are in order and do not overlap. The
// `offset` of each is changed to where its replacement then stands.
Span field_splice(Arena *arena, const Field *field, Edit *edits, size_t count);
