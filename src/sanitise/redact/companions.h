// Names that are secret only beside another: the p of u=ann&p=…, or the d of a JSON Web Key.
#pragma once

#include "decode/values/walk.h"

typedef enum {
    COMPANION_NONE,
    COMPANION_PASSWORD,
    COMPANION_KEY,
    COMPANION_CODE // short, but made so that it turns up nowhere by chance
} Companion;

bool name_may_have_companion(Span name);

// What the value's neighbours show it to be.
Companion companion_of(const Value *value);
