#include "drive/serve/misses.h"

#include "core/base/shorten.h"
#include "core/base/terminal.h"
#include "core/message/placeholder.h"

#include <inttypes.h>

enum {
    LONGEST_SHOWN = 120,
    SHOWN_BEFORE = 30, // the first byte that differs
    LONGEST_TARGET = 300,
    MOST_KEPT = 200,
    SHORTEST_HIDDEN = 4
};

typedef struct {
    char *text;
    uint64_t count;
    uint64_t first_index;
} CountedLine;

// In the order of their first coming.
typedef struct {
    GPtrArray *lines;
    GHashTable *by_text;
} CountedLines;

struct Misses {
    const Served *served;
    const Clients *clients;
    CountedLines kept;
    uint64_t count;
    GPtrArray *secrets; // of the client at hand, as strings
};

static void line_free(void *item) {
    g_free(((CountedLine *)item)->text);
    g_free(item);
}

static CountedLines lines_new(void) {
    return (CountedLines){g_ptr_array_new_with_free_func(line_free),
                          g_hash_table_new(g_str_hash, g_str_equal)};
}

static void lines_clear(CountedLines *lines) {
    g_hash_table_unref(lines->by_text);
    g_ptr_array_unref(lines->lines);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CountedLines, lines_clear)

// Returns how often it has come, or 0 if there is no room for it.
static uint64_t lines_count(CountedLines *lines, const char *text, uint64_t index) {
    CountedLine *line = g_hash_table_lookup(lines->by_text, text);
    if (!line && lines->lines->len < MOST_KEPT) {
        line = g_new(CountedLine, 1);
        *line = (CountedLine){g_strdup(text), 0, index};
        g_ptr_array_add(lines->lines, line);
        g_hash_table_insert(lines->by_text, line->text, line);
    }
    return line ? ++line->count : 0;
}

Misses *misses_new(const Served *served, const Clients *clients) {
    Misses *misses = g_new(Misses, 1);
    *misses = (Misses){served, clients, lines_new(), 0, g_ptr_array_new_with_free_func(g_free)};
    return misses;
}

void misses_free(Misses *misses) {
    lines_clear(&misses->kept);
    g_ptr_array_unref(misses->secrets);
    g_free(misses);
}

static void add_secret(GPtrArray *secrets, Span secret) {
    char *plain = secret.len >= SHORTEST_HIDDEN ? g_strndup(secret.ptr, secret.len) : NULL;
    if (!plain || !*plain) {
        g_free(plain);
        return;
    }
    g_ptr_array_add(secrets, plain);
    g_ptr_array_add(secrets, g_uri_escape_string(plain, NULL, FALSE));
    g_ptr_array_add(secrets, g_strdelimit(g_uri_escape_string(plain, " ", FALSE), " ", '+'));
}

static void add_if_secret(const Variable *variable, void *secrets) {
    if (is_placeholder(variable->value))
        add_secret(secrets, variable->own);
}

void misses_hide_secrets(Misses *misses, const ServedClient *client, const RequestValues *live,
                         const ServedStep *nearest) {
    g_ptr_array_set_size(misses->secrets, 0);
    bindings_visit(client->bindings, add_if_secret, misses->secrets);
    for (size_t i = 0; nearest && i < nearest->values.count; i++) {
        const RequestValue *recorded = &nearest->values.items[i];
        for (size_t j = 0;
             recorded->part <= IN_QUERY && holds_placeholder(recorded->text) && j < live->count;
             j++) {
            const RequestValue *value = &live->items[j];
            if (!request_values_compare(recorded, value) &&
                (value->part != IN_PATH || value->order == recorded->order))
                add_secret(misses->secrets, value->text);
        }
    }
}

static Span without_secrets(const Misses *misses, Arena *arena, Span text) {
    g_autoptr(GString) hidden = g_string_new(NULL);
    g_autoptr(GString) scrubbed = g_string_new(NULL);
    clients_hide_credentials(misses->clients, hidden, text);
    for (guint i = 0; i < misses->secrets->len; i++)
        g_string_replace(hidden, misses->secrets->pdata[i], HIDDEN, 0);
    redactor_scrub(misses->served->script->redactor, scrubbed, span_of_buffer(hidden));
    GString *out = g_string_new(NULL);
    placeholders_replace(out, span_of_buffer(scrubbed), SPAN(HIDDEN));
    return arena_adopt(arena, out);
}

static void append_short(GString *out, Arena *arena, Span text, size_t focus, size_t longest) {
    terminal_escape(out, span_shorten(arena, text, &focus, SHOWN_BEFORE, longest));
}

Span misses_show_request(const Misses *misses, Arena *arena, const Message *request) {
    g_autoptr(GString) line = g_string_new_len(request->method.ptr, (gssize)request->method.len);
    message_append_target(g_string_append_c(line, ' '), request);
    GString *out = g_string_new(NULL);
    append_short(out, arena, without_secrets(misses, arena, span_of_buffer(line)), 0,
                 LONGEST_TARGET);
    return arena_adopt(arena, out);
}

// Its name may be all that shows a value to be secret.
static Span shown_value(const Misses *misses, Arena *arena, const RequestValue *value) {
    GString *pair = g_string_new_len(value->name.ptr, (gssize)value->name.len);
    span_append(g_string_append_c(pair, '='), value->text);
    Span whole = arena_adopt(arena, pair);
    Span alone = without_secrets(misses, arena, value->text);
    bool name_tells =
        span_equal(alone, value->text) && !span_equal(without_secrets(misses, arena, whole), whole);
    return name_tells ? SPAN(HIDDEN) : alone;
}

static void append_difference(const Misses *misses, GString *out, Arena *arena, Likeness likeness) {
    const RequestValue *value = likeness.recorded ?: likeness.live;
    if (!value) {
        g_string_append(out, "that one opened a WebSocket");
        return;
    }
    append_short(out, arena, without_secrets(misses, arena, request_value_label(arena, value)), 0,
                 LONGEST_SHOWN);
    if (!likeness.recorded && value->part != IN_PATH) {
        g_string_append(out, " was not in it");
        return;
    }
    Span sides[2] = {0};
    if (likeness.live)
        sides[0] = holds_placeholder(value->text) ? SPAN(HIDDEN)
                                                  : shown_value(misses, arena, likeness.live);
    if (likeness.recorded)
        sides[1] = shown_value(misses, arena, likeness.recorded);
    size_t focus = 0;
    while (focus < MIN(sides[0].len, sides[1].len) && sides[0].ptr[focus] == sides[1].ptr[focus])
        focus++;
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
        g_string_append(out, i ? ", and was " : " is ");
        g_string_append(out, sides[i].ptr ? "'" : "absent");
        if (sides[i].ptr) {
            append_short(out, arena, sides[i], focus, LONGEST_SHOWN);
            g_string_append_c(out, '\'');
        }
    }
}

static void append_step(const Misses *misses, GString *out, Arena *arena, const ServedStep *step) {
    g_string_append_printf(out, "transaction %" PRIu64 ", ", step->step->index);
    span_append(out, misses_show_request(misses, arena, step->recorded->request));
    Span action = step_action(step->step);
    if (action.len && action.ptr[0] != '?')
        span_append(g_string_append_c(out, ' '), action);
}

// A client that retries would fill the terminal.
static Span count_miss(Misses *misses, Arena *arena, GString *text) {
    misses->count++;
    if (lines_count(&misses->kept, text->str, 0) <= 1)
        terminal_say_lines(text->str);
    return arena_adopt(arena, g_string_append_c(g_string_prepend(text, "ofcap: "), '\n'));
}

Span misses_add(Misses *misses, Arena *arena, const Message *request, const char *what,
                const Choice *nearest) {
    GString *text = g_string_new(NULL);
    g_string_printf(text, "no match for %s%s", what,
                    misses_show_request(misses, arena, request).ptr);
    if (nearest->step)
        append_step(misses, g_string_append(text, "\n  nearest: "), arena, nearest->step);
    if (nearest->likeness.distance)
        append_difference(misses, g_string_append(text, "\n  differs: "), arena, nearest->likeness);
    return count_miss(misses, arena, text);
}

Span misses_add_withheld(Misses *misses, Arena *arena, const Message *request,
                         const ServedStep *step) {
    GString *text = g_string_new(NULL);
    g_string_printf(text, "no answer for %s\n  it matches ",
                    misses_show_request(misses, arena, request).ptr);
    append_step(misses, text, arena, step);
    g_string_append_printf(
        text, ", but the source lacks that answer's body; 'ofcap show %" PRIu64 "' says why",
        step->step->index);
    return count_miss(misses, arena, text);
}

uint64_t misses_count(const Misses *misses) {
    return misses->count;
}

static void list_misses(const Misses *misses) {
    uint64_t listed = 0;
    if (misses->count)
        terminal_say("%" PRIu64 " had no match:", misses->count);
    for (guint i = 0; i < misses->kept.lines->len; i++) {
        const CountedLine *line = misses->kept.lines->pdata[i];
        g_auto(GStrv) rows = g_strsplit(line->text, "\n", -1);
        terminal_say("%6" PRIu64 "  %s", line->count, strstr(rows[0], " for ") + strlen(" for "));
        for (char **row = rows + 1; *row; row++)
            terminal_say("        %s", *row);
        listed += line->count;
    }
    if (listed < misses->count)
        terminal_say("%6" PRIu64 "  others", misses->count - listed);
}

static void list_unasked(const Served *served) {
    g_auto(CountedLines) operations = lines_new();
    uint64_t count = 0;
    uint64_t listed = 0;
    for (size_t i = 0; i < served->recording->count; i++) {
        const Step *step = served->steps[i].step;
        if (served->steps[i].was_asked || step->is_failed_attempt)
            continue;
        count++;
        listed += lines_count(&operations, step->operation, step->index) > 0;
    }
    if (count)
        terminal_say("%" PRIu64 " of the %zu recorded request%s never asked:", count,
                     served->recording->count, count == 1 ? "s was" : "s were");
    else
        terminal_say("Every recorded request was asked.");
    for (guint i = 0; i < operations.lines->len; i++) {
        const CountedLine *line = operations.lines->pdata[i];
        terminal_say("%6" PRIu64 "  %s (%stransaction %" PRIu64 ")", line->count, line->text,
                     line->count > 1 ? "from " : "", line->first_index);
    }
    if (listed < count)
        terminal_say("%6" PRIu64 "  others", count - listed);
}

void misses_sum_up(const Misses *misses) {
    list_misses(misses);
    list_unasked(misses->served);
}
