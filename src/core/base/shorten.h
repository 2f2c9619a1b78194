// Cuts a long text down to the part that matters, between whole characters.
#pragma once

#include "core/base/arena.h"

// Where the UTF-8 character that holds this byte begins.
size_t span_character_start(Span text, size_t at);

// At most `longest` bytes, from `before` ahead of `focus`, with "..." for each end that is cut. It
// is `text` itself if that fits. `focus` moves with its byte.
Span span_shorten(Arena *arena, Span text, size_t *focus, size_t before, size_t longest);
