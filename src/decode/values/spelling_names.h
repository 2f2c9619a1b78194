// The words in a redaction record's `spelling`. "percent-slash+json" is two layers, innermost
// first, of which the first has a style.
#pragma once

#include "decode/values/escape.h"

const char *escaping_name(Escaping escaping);

// The name of the style `1 << bit`; NULL after the last.
const char *escaping_style_name(size_t bit);

// Takes the next layer off `spelling`. Words that are not known mean no escaping and no style.
bool spelling_take_layer(Span *spelling, Escaping *escaping, unsigned *style);

// `text` as that spelling writes it, in `arena`. An absent spelling is plain.
Span spelling_write(Arena *arena, Span spelling, Span text);
