// Writes a new value the way in which its place in a request needs it.
#pragma once

#include "model/flow/uses.h"

// `is_original` says that the text is the very secret that the corpus left out, so that its record
// tells exactly how it was spelt. The result lives in `arena`.
Span write_value(Arena *arena, const Use *use, const Spot *spot, Span text, bool is_original);
