// Learnt noise as rules, for --learn.
#pragma once

#include "analyse/compare/noise.h"
#include "model/rules/learnt.h"
#include "sanitise/redact/redactor.h"

// What was learnt before the transaction `before` and is not a rule yet, as an array of LearntRule
// whose text lives in `arena` and holds no secret.
GArray *noise_as_rules(const Noise *noise, uint64_t before, Arena *arena, Redactor *redactor);
