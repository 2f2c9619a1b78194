// Names that are secret only beside another: the p of u=ann&p=…, or the d of a JSON Web Key.
#pragma once

#include "decode/values/walk.h"

typedef enum {
    SECRET_KIND_NONE,
    SECRET_KIND_PASSWORD,
    SECRET_KIND_KEY,
    SECRET_KIND_CODE // short, but made so that it turns up nowhere by chance
} SecretKind;

bool name_needs_neighbour(Span name);

// What the value's neighbours show it to be.
SecretKind secret_by_neighbours(const Value *value);
