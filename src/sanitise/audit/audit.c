#include "sanitise/audit/audit.h"

#include "core/base/terminal.h"
#include "decode/values/random_words.h"
#include "sanitise/redact/formats.h"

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

bool audit_repeats_advice(Audit *audit, const char *what, Span place_key) {
    g_autoptr(GString) key = g_string_new(what);
    span_append(key, place_key);
    bool repeats =
        audit->advised && !g_hash_table_add(audit->advised, span_dup(span_of_buffer(key)));
    audit->repeated_advice += repeats;
    return repeats;
}

void audit_append_masked(Audit *audit, GString *out, Span text) {
    g_autoptr(GString) scrubbed = g_string_new(NULL);
    for (Span step; span_split(&text, '/', &step);) {
        redactor_scrub(audit->unshowable, g_string_truncate(scrubbed, 0), step);
        bool hidden = !span_equal(span_of_buffer(scrubbed), step) || random_word_find(step).ptr ||
                      formats_find(step, ~0U, &(Format){0}).ptr;
        span_append(out, hidden ? SPAN("*") : step);
        span_append(out, text.ptr ? SPAN("/") : SPAN(""));
    }
}
