#include "report/terminal/style.h"

#include "core/base/terminal.h"
#include "core/message/placeholder.h"
#include "core/message/status.h"

static void append_inked(GString *out, Ink ink, Span text) {
    static const char *const codes[] = {
        [INK_BOLD] = "1",    [INK_FAINT] = "2", [INK_RED] = "31",     [INK_GREEN] = "32",
        [INK_YELLOW] = "33", [INK_CYAN] = "36", [INK_SECRET] = "1;35"};
    bool inked = ink != INK_PLAIN && text.len;
    if (inked)
        g_string_append_printf(out, "\033[%sm", codes[ink]);
    terminal_escape(out, text);
    if (inked)
        g_string_append(out, "\033[0m");
}

void style_append(GString *out, bool colour, Ink ink, Span text) {
    for (Span found; colour && (found = placeholder_find(text)).ptr;) {
        size_t start = (size_t)(found.ptr - text.ptr);
        append_inked(out, ink, span_slice(text, 0, start));
        append_inked(out, INK_SECRET, found);
        text = span_from(text, start + found.len);
    }
    append_inked(out, colour ? ink : INK_PLAIN, text);
}

void style_printf(GString *out, bool colour, Ink ink, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    style_append(out, colour, ink, span_of_string(text));
}

Ink style_of_status(int status) {
    status = status_as_http(status);
    return status < 0 || status >= 500 ? INK_RED
           : status >= 400             ? INK_YELLOW
           : status >= 300             ? INK_CYAN
                                       : INK_GREEN;
}
