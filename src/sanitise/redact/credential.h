// Given that a value stands under a secret name: which part of it is the secret, if any is.
#pragma once

#include "decode/values/walk.h"

// A part of the value's text; empty for a literal, and for prose or code that only looks like a
// pair.
Span credential_in(const Value *value);

// The x of token="x" or token=x, if that is all of `text`; else `text`.
Span credential_in_parameter(Span text);
