#include "sanitise/redact/variable.h"

Span secret_variable_suffix(Arena *arena, Span name) {
    GString *suffix = g_string_sized_new(name.len);
    for (size_t i = 0; i < name.len; i++)
        g_string_append_c(suffix,
                          g_ascii_isalnum(name.ptr[i]) ? g_ascii_toupper(name.ptr[i]) : '_');
    return arena_adopt(arena, suffix);
}

// Bytes past ASCII are written in hex, or all names in another script would be alike.
Span secret_variable_within(Arena *arena, Span recording, Span suffix) {
    if (!recording.ptr)
        return suffix;
    g_autoptr(GString) name = g_string_new(NULL);
    for (size_t i = 0; i < recording.len; i++) {
        unsigned char byte = (unsigned char)recording.ptr[i];
        g_string_append_printf(name, byte < 0x80 ? "%c" : "%02X", byte);
    }
    span_append(g_string_append(name, "__"), suffix);
    return secret_variable_suffix(arena, span_of_buffer(name));
}
