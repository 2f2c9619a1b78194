// Guesses about values whose names prove nothing.
#pragma once

#include "core/base/span.h"

// Like the output of a random generator, and unlike words, dates or settings.
bool looks_random(Span text);

// More like a credential than like a word of prose or code.
bool looks_like_credential(Span text);

bool has_digit(Span text);
