// zip, tar and compressed files, one layer at a time.
#pragma once

#include "decode/document/node.h"

// Whether they start like one.
bool bytes_are_archive(Span bytes);

// An object of the members, each left unread as NODE_BYTES. What they unpack to is taken off
// `room`. NULL if the bytes are no archive, are broken or encrypted, or need more room.
Node *read_archive(Arena *arena, Span bytes, size_t *room);
