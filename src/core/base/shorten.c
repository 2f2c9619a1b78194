#include "core/base/shorten.h"

size_t span_character_start(Span text, size_t at) {
    for (int i = 0; i < 3 && at > 0 && at < text.len && (text.ptr[at] & 0xc0) == 0x80; i++)
        at--;
    return at;
}

Span span_shorten(Arena *arena, Span text, size_t *focus, size_t before, size_t longest) {
    *focus = MIN(*focus, text.len);
    if (text.len <= longest)
        return text;
    size_t start = span_character_start(text, *focus - MIN(*focus, before));
    size_t end = span_character_start(text, MIN(text.len, start + longest));
    GString *out = g_string_new(start ? "..." : "");
    *focus = *focus - start + out->len;
    span_append(out, span_slice(text, start, end));
    return arena_adopt(arena, g_string_append(out, end < text.len ? "..." : ""));
}
