// The order of a URL's parameters and the spelling of their escapes say nothing.
#pragma once

#include "core/base/arena.h"

// `url` with its query in the order of `model`'s, and each value that equals the model's spelt as
// there: "/a?y=1+2&x=3" after "/a?x=0&y=1%202" is "/a?x=3&y=1%202". It is `url` itself if that
// changes nothing, or unless both are URLs with the same parameters.
Span query_respell(Arena *arena, Span model, Span url);
