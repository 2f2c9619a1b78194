// The way to a value in an answer, as the steps that `take` in runtime/ follows: "body member
// 'user' member 'id'". They name a place where they can, so they also hold for an answer that is
// spaced or ordered differently.
#pragma once

#include "model/flow/candidates.h"

// Appends shell words, each after a space.
void take_steps_append(GString *out, const Candidate *issued);

// The same for a cookie's value as it is written, with its quotes and escapes.
void take_steps_append_cookie(GString *out, Span name);
