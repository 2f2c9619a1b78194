#include "report/verdict_reports.h"

#include "core/base/shorten.h"
#include "core/base/terminal.h"
#include "core/message/placeholder.h"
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

const char *difference_kind_phrase(const char *kind) {
    static const char *const phrases[][2] = {{"value", "differs"},
                                             {"type", "is of another type"},
                                             {"added", "was added"},
                                             {"removed", "is missing"},
                                             {"order", "is in another order"},
                                             {"format", "is in another format"},
                                             {"id", "names something else"},
                                             {"missing", "did not come"},
                                             {"cut", "ends differently"}};
    for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++) {
        if (strcmp(kind, phrases[i][0]) == 0)
            return phrases[i][1];
    }
    return kind;
}

// 0 at the end, and a byte's own value where it is not UTF-8.
static gunichar character_at(Span text, size_t at) {
    gunichar point =
        at < text.len ? g_utf8_get_char_validated(text.ptr + at, (gssize)(text.len - at)) : 0;
    return g_unichar_validate(point) ? point : (unsigned char)text.ptr[at];
}

static bool is_hard_to_see(gunichar point) {
    return point > 0x7e || point == ' ' || point == '\t';
}

static void append_character(GString *out, gunichar point) {
    if (!point || point == ' ')
        g_string_append(out, point ? "a space" : "its end");
    else if (point < 0x7f && g_ascii_isgraph((char)point))
        g_string_append_printf(out, "'%c'", (char)point);
    else
        g_string_append_printf(out, "U+%04X", point);
}

bool difference_append_hint(GString *out, const Difference *difference) {
    const Span values[] = {difference->expected, difference->actual};
    if (!values[0].len || !values[1].len)
        return false;
    if (span_equal(values[0], values[1])) {
        bool is_hidden = span_find(values[0], SPAN(HIDDEN)) != SPAN_NOT_FOUND;
        g_string_append(out, is_hidden ? "they differ inside a secret" : "");
        return is_hidden;
    }
    gunichar points[2];
    for (int side = 0; side < 2; side++)
        points[side] =
            character_at(values[side], span_character_start(values[side], difference->focus[side]));
    bool is_alike = values[0].len < values[1].len + 8 && values[1].len < values[0].len + 8;
    bool is_spelt_out = points[0] == '\\' || points[1] == '\\';
    if (points[0] == points[1] || !is_alike || is_spelt_out ||
        !(is_hard_to_see(points[0]) || is_hard_to_see(points[1])))
        return false;
    append_character(g_string_append(out, "first at "), points[0]);
    append_character(g_string_append(out, ", which became "), points[1]);
    return true;
}
