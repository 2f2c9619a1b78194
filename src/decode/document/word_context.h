// The words around a word, which are its name and its place.
#pragma once

#include "core/base/span.h"

// The word that names the one at `part`: "item" in /item/3, item=3 and name="item" value="3".
// Give it that word as `part` for the name before.
Span words_name_before(Span text, Span part);

// Appends the words around `part`, with {} in its place, as in "csrf value {} input". Words that
// may be data are written *, and the edges of lines ^ and $. Each width from 0 takes more of them.
enum {
    CONTEXT_WIDTHS = 3
};
void words_append_context(GString *out, Span text, Span part, unsigned width);
