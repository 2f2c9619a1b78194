// The patterns of the rules file. `*` matches any run of bytes, a backslash makes the next byte
// literal, and letter case is ignored.
#pragma once

#include "core/base/span.h"

bool pattern_matches(Span pattern, Span text);

// For JSON Pointers and paths: segment by segment, so `*` does not cross a slash.
bool pattern_matches_pointer(Span pattern, Span pointer);

// Appends `text` so that the rules file reads it back as a pattern for just that text. A control
// character becomes `*`.
void pattern_append_literal(GString *out, Span text);
