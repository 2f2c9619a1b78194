#include "report/verdict_reports.h"

void verdict_append_place(GString *out, Span where, Span at) {
    span_append(out, where);
    if (at.len)
        span_append(g_string_append_c(out, ' '), at);
}

void verdict_append_difference(GString *out, const Difference *difference) {
    verdict_append_place(out, difference->where, difference->at);
    g_string_append_printf(out, " (%s)", difference->kind);
    if (difference->expected.ptr || difference->actual.ptr) {
        span_append(g_string_append(out, ": expected "),
                    difference->expected.ptr ? difference->expected : SPAN("nothing"));
        span_append(g_string_append(out, ", got "),
                    difference->actual.ptr ? difference->actual : SPAN("nothing"));
    }
    if (difference->note.len)
        span_append(g_string_append(out, "; "), difference->note);
}
