// The bytes that a HAR writer's text stands for. Each result is `text` itself, or is in `arena`.
#pragma once

#include "core/base/arena.h"

// Absent if it is not base64, which GLib would read past in silence.
Span har_bytes_of_base64(Arena *arena, Span text);

// Each code point as the byte of the same number. Absent if one is past U+00FF.
Span har_bytes_of_latin1(Arena *arena, Span text);

// UTF-8, but for U+DC80 to U+DCFF, with which Python's writers keep a byte that is not UTF-8.
Span har_bytes_of_utf8(Arena *arena, Span text);
