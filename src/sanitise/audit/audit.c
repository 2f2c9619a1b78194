#include "sanitise/audit/audit.h"

#include "core/base/terminal.h"

G_GNUC_PRINTF(2, 0) static void append_line(Audit *audit, const char *format, va_list arguments) {
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    terminal_escape(audit->out, span_of_string(line));
    g_string_append_c(audit->out, '\n');
}

void audit_finding(Audit *audit, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_line(audit, format, arguments);
    va_end(arguments);
    audit->findings++;
}

void audit_say(Audit *audit, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_line(audit, format, arguments);
    va_end(arguments);
}
