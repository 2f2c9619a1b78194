// The patterns of the rules file. `*` matches any run of bytes, a backslash makes the next byte
// literal, and letter case is ignored.
#pragma once

#include "core/base/span.h"

bool pattern_matches(Span pattern, Span text);

// Piece by piece, so `*` does not cross the separator. With `may_go_on`, the text may have more.
bool pattern_matches_pieces(Span pattern, Span text, char separator, bool may_go_on);

// For JSON Pointers and paths.
static inline bool pattern_matches_pointer(Span pattern, Span pointer) {
    return pattern_matches_pieces(pattern, pointer, '/', false);
}

// Appends `text` so that the rules file reads it back as a pattern for just that text. A control
// character becomes `*`.
void pattern_append_literal(GString *out, Span text);
