#include "report/json/json_line.h"

#include "core/base/terminal.h"
#include "sanitise/corpus/writer.h"

// An editor may have put a tab between two members, where no escape can stand for it.
static bool can_be_escaped(Span line) {
    return span_find_byte(line, '\t') == SPAN_NOT_FOUND &&
           span_find_byte(line, '\r') == SPAN_NOT_FOUND && span_is_utf8(line);
}

void json_line_append(GString *out, const Transaction *transaction, Span as_read) {
    size_t start = out->len;
    if (as_read.ptr && can_be_escaped(as_read)) {
        span_append(out, as_read);
        g_string_append_c(out, '\n');
    } else {
        corpus_append_line(out, transaction);
    }
    Span line = span_slice(span_of_buffer(out), start, out->len - 1);
    size_t plain = 0;
    while (plain < line.len && (unsigned char)line.ptr[plain] < 0x7f)
        plain++;
    if (plain == line.len)
        return;
    g_autofree Span *copy = span_dup(span_from(line, plain));
    g_string_truncate(out, start + plain);
    // terminal_escape writes these as JSON does, but for DEL.
    for (Span rest = *copy, piece; span_split(&rest, '\x7f', &piece);) {
        terminal_escape(out, piece);
        g_string_append(out, rest.ptr ? "\\u007f" : "\n");
    }
}
