#include "core/base/terminal.h"

#include "core/base/error.h"
#include "core/base/write_fully.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static const gint64 FIRST_PROGRESS_US = G_USEC_PER_SEC / 2;
static const gint64 NEXT_PROGRESS_US = G_USEC_PER_SEC / 10;

static gint status_shown;

static bool is_bidi_or_control(gunichar point) {
    return point < 0x20 || (point >= 0x7f && point <= 0x9f) || point == 0x61c || point == 0x200e ||
           point == 0x200f || (point >= 0x2028 && point <= 0x202e) ||
           (point >= 0x2066 && point <= 0x2069);
}

void terminal_escape(GString *out, Span text) {
    for (size_t at = 0; at < text.len;) {
        unsigned char byte = (unsigned char)text.ptr[at];
        gunichar point;
        size_t len;
        bool valid = span_read_character(text, at, &point, &len);
        if (valid && !is_bidi_or_control(point))
            span_append(out, span_slice(text, at, at + len));
        else if (byte_in((char)byte, "\n\r\t"))
            g_string_append(out, byte == '\n' ? "\\n" : byte == '\r' ? "\\r" : "\\t");
        else if (len == 1)
            g_string_append_printf(out, "\\x%02x", byte);
        else
            g_string_append_printf(out, "\\u%04x", point);
        at += len;
    }
}

G_GNUC_PRINTF(1, 0) static GString *format_escaped(const char *format, va_list arguments) {
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    GString *line = g_string_new(NULL);
    terminal_escape(line, span_of_string(text));
    return line;
}

void terminal_say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autoptr(GString) line = format_escaped(format, arguments);
    va_end(arguments);
    terminal_clear_status();
    write_fully(STDERR_FILENO, span_of_buffer(g_string_append_c(line, '\n')));
}

void terminal_say_lines(const char *text) {
    for (Span rest = span_of_string(text), line; span_split(&rest, '\n', &line);)
        terminal_say("%.*s", (int)line.len, line.ptr);
}

void terminal_say_error(const GError *error) {
    g_autofree char *text = g_strconcat("ofcap: ", error->message, NULL);
    if (g_error_matches(error, OFCAP_ERROR, OFCAP_ERROR_LINES))
        terminal_say_lines(text);
    else
        terminal_say("%s", text);
}

void terminal_append_argument(GString *out, Span word) {
    g_autofree char *text = g_strndup(word.ptr, word.len);
    bool is_plain = word.len && span_skip_alnum(word, 0, "/._-") == word.len;
    g_autofree char *quoted = is_plain ? NULL : g_shell_quote(text);
    g_string_append(out, quoted ?: text);
}

void terminal_status(const char *format, ...) {
    size_t columns = terminal_columns(STDERR_FILENO);
    if (!columns)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autoptr(GString) line = format_escaped(format, arguments);
    va_end(arguments);
    // A line that wraps cannot be rewritten in place.
    if ((size_t)g_utf8_strlen(line->str, -1) >= columns) {
        const char *end = g_utf8_offset_to_pointer(line->str, (glong)columns - 1);
        g_string_truncate(line, (size_t)(end - line->str));
    }
    write_fully(STDERR_FILENO, span_of_buffer(g_string_prepend(line, ERASE_LINE)));
    g_atomic_int_set(&status_shown, TRUE);
}

void terminal_clear_status(void) {
    if (g_atomic_int_compare_and_exchange(&status_shown, TRUE, FALSE))
        write_fully(STDERR_FILENO, SPAN(ERASE_LINE));
}

static _Atomic gint64 next_us; // of the progress line

void terminal_end_progress(void) {
    next_us = G_MAXINT64;
}

void terminal_progress(const char *doing, uint64_t done, uint64_t total) {
    gint64 due = next_us;
    if (due == G_MAXINT64)
        return;
    gint64 now = g_get_monotonic_time();
    if (!due) {
        next_us = isatty(STDERR_FILENO) ? now + FIRST_PROGRESS_US : G_MAXINT64;
    } else if (now >= due && total) {
        next_us = now + NEXT_PROGRESS_US;
        terminal_status("%s: %u%%", doing, (unsigned)(MIN(done, total) * 100 / total));
    }
}

bool terminal_has_colour(int fd) {
    const char *no_colour = g_getenv("NO_COLOR");
    return isatty(fd) && !(no_colour && *no_colour) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

size_t terminal_columns(int fd) {
    struct winsize size;
    if (ioctl(fd, TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col ? size.ws_col : 80;
}
