// Guesses about values whose names prove nothing.
#pragma once

#include "core/base/span.h"

// Like the output of a random generator, and unlike words, dates or settings.
bool looks_random(Span text);

// Stricter: also unlike an identifier such as Uint8ClampedArray, and no mere number.
bool looks_generated(Span text);

// Words that a person could say, with nothing but spaces or punctuation between them.
bool looks_like_words(Span text);

// Such as v1.22.3-rc1, 10.0.0.1 or 2026-12-27T09:46:00Z.
bool looks_like_version_or_date(Span text);

// More like a credential than like a word of prose or code.
bool looks_like_credential(Span text);

// Of bytes that are no text: like the output of a generator, and long enough for a key.
bool bytes_look_random(Span bytes);

bool has_digit(Span text);
