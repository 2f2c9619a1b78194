#include "report/html/page_difference.h"

#include "analyse/diff/text.h"
#include "report/verdict_reports.h"

void page_mark_write(JsonWriter *json, const Verdict *verdict, uint64_t index, const Mark *mark) {
    const Outcome *outcome = mark ? verdict_look_up(verdict, index) : NULL;
    const Trace *trace = outcome ? outcome->trace : NULL;
    if (trace && mark->number < trace->marks->len && trace->marks->pdata[mark->number] == mark)
        write_count(json, "mark", mark->number);
}

static bool is_listed(Span words, Span word) {
    for (Span line; words.len && span_split(&words, '\n', &line);) {
        if (span_equal(line, word))
            return true;
    }
    return false;
}

// Of Change. A line is shown whole, with words before the difference and after it that may vary.
static GArray *find_changes(const Difference *difference, const Span values[2]) {
    // Those of an order are our own words.
    if (!values[0].ptr || !values[1].ptr || !values[0].len || !values[1].len ||
        strcmp(difference->kind, "order") == 0)
        return g_array_new(FALSE, FALSE, sizeof(Change));
    GArray *changes =
        text_changes((TextSide){.text = values[0]}, (TextSide){.text = values[1]}, false);
    guint kept = 0;
    for (guint i = 0; i < changes->len; i++) {
        Change change = g_array_index(changes, Change, i);
        size_t end = (size_t)(span_end(change.expected) - values[0].ptr);
        bool is_at_cut = end == values[0].len && span_ends_with(values[0], SPAN("..."));
        if (end >= difference->focus[0] && !span_equal(change.expected, change.actual) &&
            !(kept && (is_at_cut || is_listed(difference->varying_words, change.expected))))
            g_array_index(changes, Change, kept++) = change;
    }
    return g_array_set_size(changes, kept);
}

// Null, or the value in pieces, of which every second one has changed.
static void write_value(JsonWriter *json, const char *key, Span rest, const GArray *changes,
                        int side) {
    if (!rest.ptr) {
        write_text(json, key, rest);
        return;
    }
    write_open(json, key, '[');
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        Span own = side ? change->actual : change->expected;
        if (!own.len || !span_holds(rest, own))
            continue;
        write_text(json, NULL, span_between(rest.ptr, own.ptr));
        write_text(json, NULL, own);
        rest = span_between(span_end(own), span_end(rest));
    }
    write_text(json, NULL, rest);
    write_close(json, ']');
}

// A flag such as HttpOnly has no value to show.
static Span with_attribute(Arena *arena, Span attribute, Span value) {
    if (!attribute.ptr || !value.ptr)
        return value;
    GString *out = g_string_new_len(attribute.ptr, (gssize)attribute.len);
    span_append(g_string_append(out, value.len ? "=" : ""), value);
    return arena_adopt(arena, out);
}

static void write_values(JsonWriter *json, const Difference *difference) {
    g_auto(Arena) arena = {0};
    const Span values[] = {with_attribute(&arena, difference->attribute, difference->expected),
                           with_attribute(&arena, difference->attribute, difference->actual)};
    g_autoptr(GArray) changes = find_changes(difference, values);
    write_value(json, "old", values[0], changes, 0);
    write_value(json, "new", values[1], changes, 1);
    g_autoptr(GString) hint = g_string_new(NULL);
    if (difference_append_hint(hint, difference))
        write_text(json, "hint", span_of_buffer(hint));
}

static void write_if_there(JsonWriter *json, const char *key, Span text) {
    if (text.len)
        write_text(json, key, text);
}

// The note of a cookie begins by naming it, for the reports that have no other place for that.
static Span own_note(const Difference *difference) {
    size_t end = difference->cookie.ptr ? span_find(difference->note, SPAN("; ")) : 0;
    return end == SPAN_NOT_FOUND ? SPAN_ABSENT
           : end                 ? span_from(difference->note, end + 2)
                                 : difference->note;
}

void page_difference_write(JsonWriter *json, const Verdict *verdict, const Difference *difference) {
    write_count(json, "index", difference->index);
    write_text(json, "operation", difference->operation);
    write_text(json, "where", difference->where);
    write_text(json, "at", difference->at);
    write_string(json, "kind", difference->kind);
    write_string(json, "phrase", difference_kind_phrase(difference->kind));
    write_count(json, "count", difference->count);
    write_values(json, difference);
    write_if_there(json, "note", own_note(difference));
    write_if_there(json, "cookie", difference->cookie);
    write_if_there(json, "attribute", difference->attribute);
    write_if_there(json, "sent", difference->sent);
    write_if_there(json, "answered", difference->answered);
    write_if_there(json, "likely_cause", difference->likely_cause);
    page_mark_write(json, verdict, difference->index, difference->mark);
}
