// Runs Gumbo so that no input can end the program or stall it; private to document/.
#pragma once

#include "core/base/arena.h"

#include <gumbo.h>

// The tree lives in `arena`, and points into `text`. NULL if Gumbo fails one of its own assertions,
// or takes far more memory or time than a page of that size needs.
const GumboOutput *gumbo_parse_guarded(Arena *arena, Span text, bool is_fragment);
