// Captured text for a terminal: always escaped, and coloured where that is wanted.
#pragma once

#include "core/base/span.h"

typedef enum {
    INK_PLAIN,
    INK_BOLD,
    INK_FAINT,
    INK_RED,
    INK_GREEN,
    INK_YELLOW,
    INK_CYAN,
    INK_SECRET
} Ink;

// With `colour`, placeholders in the text stand out too.
void style_append(GString *out, bool colour, Ink ink, Span text);
void style_printf(GString *out, bool colour, Ink ink, const char *format, ...) G_GNUC_PRINTF(4, 5);

Ink style_of_status(int status);
