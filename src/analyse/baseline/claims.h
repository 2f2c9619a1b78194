// What a JWT says.
#pragma once

#include "decode/document/document.h"

// The members of a JWT's header and payload, as one object; NULL if it has none. A member that is
// no string is NODE_BYTES, whose text is its JSON.
Node *jwt_claims(Arena *arena, Span jwt);

// The node's first child of that name, or NULL. `node` may be NULL.
const Node *node_member(const Node *node, Span name);
