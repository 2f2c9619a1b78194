// Captured text for a terminal: always escaped, and coloured where that is wanted.
#pragma once

#include "core/base/span.h"

typedef enum {
    TEXT_PLAIN,
    TEXT_BOLD,
    TEXT_FAINT,
    TEXT_RED,
    TEXT_GREEN,
    TEXT_YELLOW,
    TEXT_CYAN,
    TEXT_SECRET
} TextStyle;

// With `colour`, placeholders in the text stand out too.
void style_append(GString *out, bool colour, TextStyle style, Span text);
void style_printf(GString *out, bool colour, TextStyle style, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

TextStyle style_of_status(int status);
