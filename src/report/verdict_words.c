#include "report/verdict_reports.h"

#include "core/base/terminal.h"
#include "decode/document/protobuf.h"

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

bool verdict_append_rerun(GString *out, const Verdict *verdict, Span capture,
                          const uint64_t *indexes, size_t count) {
    if (!verdict->command)
        return false;
    g_string_append(out, verdict->command);
    // The indexes are enough, but the name spares reading the other recordings.
    if (capture.len && capture.ptr[0] != '-')
        terminal_append_argument(g_string_append_c(out, ' '), capture);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(out, "%s%" G_GUINT64_FORMAT, i ? "," : " --index ", indexes[i]);
    return true;
}

Span sent_message_text(Arena *arena, const Transaction *transaction, size_t position) {
    const StreamMessage *message = &transaction->messages[position];
    if (message->from != SENDER_CLIENT || message_type_is_control(message->type))
        return SPAN_ABSENT;
    const Node *root = protobuf_parse_message(arena, transaction, position);
    return root ? root->raw : message->body;
}
