#include "sanitise/redact/variable.h"

Span secret_variable_suffix(Arena *arena, Span name) {
    GString *suffix = g_string_sized_new(name.len);
    for (size_t i = 0; i < name.len; i++)
        g_string_append_c(suffix,
                          g_ascii_isalnum(name.ptr[i]) ? g_ascii_toupper(name.ptr[i]) : '_');
    return arena_adopt(arena, suffix);
}
