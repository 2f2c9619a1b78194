#include "report/terminal/style.h"

#include "core/base/terminal.h"
#include "core/message/placeholder.h"
#include "core/message/status.h"

static void append_coloured(GString *out, TextStyle style, Span text) {
    static const char *const codes[] = {
        [TEXT_BOLD] = "1",    [TEXT_FAINT] = "2", [TEXT_RED] = "31",     [TEXT_GREEN] = "32",
        [TEXT_YELLOW] = "33", [TEXT_CYAN] = "36", [TEXT_SECRET] = "1;35"};
    bool is_coloured = style != TEXT_PLAIN && text.len;
    if (is_coloured)
        g_string_append_printf(out, "\033[%sm", codes[style]);
    terminal_escape(out, text);
    if (is_coloured)
        g_string_append(out, "\033[0m");
}

void style_append(GString *out, bool colour, TextStyle style, Span text) {
    for (Span found; colour && (found = placeholder_find(text)).ptr;) {
        size_t start = (size_t)(found.ptr - text.ptr);
        append_coloured(out, style, span_slice(text, 0, start));
        append_coloured(out, TEXT_SECRET, found);
        text = span_from(text, start + found.len);
    }
    append_coloured(out, colour ? style : TEXT_PLAIN, text);
}

void style_printf(GString *out, bool colour, TextStyle style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    style_append(out, colour, style, span_of_string(text));
}

TextStyle style_of_status(int status) {
    status = status_as_http(status);
    return status < 0 || status >= 500 ? TEXT_RED
           : status >= 400             ? TEXT_YELLOW
           : status >= 300             ? TEXT_CYAN
                                       : TEXT_GREEN;
}
