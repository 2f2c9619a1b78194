// Writes lines to an Output as they are made, so that a large body is never held twice.
#pragma once

#include "core/base/output.h"
#include "report/terminal/style.h"

// After a failed write it discards what it is given, and `error` stays set.
typedef struct {
    Output *output;
    bool colour;
    GError **error; // not NULL
} Printer;

static inline void print_span(Printer *printer, TextStyle style, Span text) {
    style_append(output_buffer(printer->output), printer->colour, style, text);
}

#define print_text(printer, style, ...)                                                            \
    style_printf(output_buffer((printer)->output), (printer)->colour, style, __VA_ARGS__)

static inline void print_drain(Printer *printer) {
    output_drain_or_discard(printer->output, printer->error);
}

static inline void print_end(Printer *printer) {
    g_string_append_c(output_buffer(printer->output), '\n');
    print_drain(printer);
}
