// The long lists of a verdict, as tables or counted.
#include "core/base/terminal.h"
#include "report/terminal/table.h"
#include "report/terminal/verdict_page.h"
#include "report/verdict_progress.h"
#include "report/verdict_reports.h"

#include <inttypes.h>

static void add_place(Table *table, Span where, Span at) {
    g_autoptr(GString) place = g_string_new(NULL);
    verdict_append_place(place, where, at);
    table_add(table, TEXT_PLAIN, span_of_buffer(place));
}

static void flush_table(const Page *page, Table *table) {
    table_flush(table, page->out, "  ");
    end_line(page);
}

// The minor differences of one kind at one place.
typedef struct {
    const Difference *first;
    uint64_t endpoints;
} MinorRow;

// Only --strict makes each endpoint worth a row.
static GPtrArray *gather_minor(const Verdict *verdict) {
    GPtrArray *rows = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_cause = span_table_new(NULL, NULL);
    for (guint i = 0; i < verdict->minor->len; i++) {
        Difference *difference = difference_at(verdict->minor, i);
        MinorRow *row = verdict->strict ? NULL : g_hash_table_lookup(by_cause, &difference->cause);
        if (!row) {
            g_ptr_array_add(rows, row = g_new0(MinorRow, 1));
            row->first = difference;
            g_hash_table_insert(by_cause, &difference->cause, row);
        }
        row->endpoints++;
    }
    return rows;
}

void say_minor(const Page *page) {
    g_autoptr(GPtrArray) rows = gather_minor(page->verdict);
    if (!rows->len)
        return;
    g_auto(Table) table = {.column_count = 4, .colour = page->colour};
    table_add(&table, TEXT_BOLD, SPAN("minor"));
    table_add(&table, TEXT_BOLD, SPAN("kind"));
    table_add(&table, TEXT_BOLD, SPAN("on"));
    table_add(&table, TEXT_BOLD, SPAN(""));
    for (guint i = 0; i < rows->len; i++) {
        const MinorRow *row = rows->pdata[i];
        const Difference *difference = row->first;
        g_autoptr(GString) values = g_string_new(NULL);
        if (difference->expected.ptr || difference->actual.ptr) {
            span_append(values,
                        difference->expected.len ? difference->expected : SPAN("(nothing)"));
            span_append(g_string_append(values, " -> "),
                        difference->actual.len ? difference->actual : SPAN("(nothing)"));
        }
        add_place(&table, difference->where, difference->at);
        table_printf(&table, TEXT_YELLOW, "%s", difference->kind);
        if (row->endpoints > 1)
            table_printf(&table, TEXT_PLAIN, "%" PRIu64 " endpoints", row->endpoints);
        else
            table_add(&table, TEXT_PLAIN, difference->endpoint);
        table_add(&table, TEXT_FAINT, span_of_buffer(values));
    }
    flush_table(page, &table);
}

void say_endpoints(const Page *page, const uint64_t *totals) {
    static const TextStyle styles[] = {TEXT_GREEN, TEXT_RED, TEXT_YELLOW, TEXT_YELLOW, TEXT_CYAN};
    OutcomeKind last = totals[OUTCOME_ACCEPTED]    ? OUTCOME_ACCEPTED
                       : totals[OUTCOME_UNCHECKED] ? OUTCOME_UNCHECKED
                                                   : OUTCOME_NOT_REACHED;
    g_autoptr(GArray) rows = verdict_progress(page->verdict);
    g_auto(Table) table = {.columns[1 ... OUTCOME_KINDS].right = true,
                           .column_count = 2 + last,
                           .colour = page->colour};
    table_add(&table, TEXT_BOLD, SPAN("endpoint"));
    for (OutcomeKind kind = OUTCOME_SAME; kind <= last; kind++)
        table_printf(&table, TEXT_BOLD, "%s", outcome_kind_name(kind));
    for (guint i = 0; i < rows->len; i++) {
        const EndpointProgress *row = &g_array_index(rows, EndpointProgress, i);
        table_add(&table, TEXT_PLAIN, row->endpoint);
        for (OutcomeKind kind = OUTCOME_SAME; kind <= last; kind++) {
            table_printf(&table, row->counts[kind] ? styles[kind] : TEXT_FAINT, "%" PRIu64,
                         row->counts[kind]);
        }
    }
    flush_table(page, &table);
}

void say_masks(const Page *page, const char *title, const GArray *masks) {
    bool has_operations = masks == page->verdict->unchecked;
    if (!masks->len)
        return;
    g_auto(Table) table = {
        .columns[2].right = true, .column_count = 3 + has_operations, .colour = page->colour};
    table_add(&table, TEXT_BOLD, span_of_string(title));
    table_add(&table, TEXT_BOLD, SPAN("why"));
    table_add(&table, TEXT_BOLD, SPAN("count"));
    if (has_operations)
        table_add(&table, TEXT_BOLD, SPAN("on"));
    for (guint i = 0; i < masks->len; i++) {
        const Mask *mask = &g_array_index(masks, Mask, i);
        add_place(&table, mask->where, mask->at);
        table_printf(&table, TEXT_PLAIN, "%s", mask->why);
        table_printf(&table, TEXT_PLAIN, "%" PRIu64, mask->count);
        if (has_operations)
            table_add(&table, TEXT_PLAIN, mask->operation);
    }
    flush_table(page, &table);
}

void say_counts(const Page *page) {
    const Verdict *verdict = page->verdict;
    say(page, TEXT_PLAIN, "%" PRIu64 " value%s checked, and %" PRIu64 " not",
        verdict->checked_values, verdict->checked_values == 1 ? " was" : "s were",
        verdict->unchecked_values);
    if (verdict->skipped)
        say(page, TEXT_PLAIN, "; [replay] skipped %" PRIu64 " transaction%s", verdict->skipped,
            plural(verdict->skipped));
    const struct {
        guint count;
        const char *noun;
    } lists[] = {{verdict->masks->len, "mask"},
                 {verdict->minor->len, "minor difference"},
                 {verdict->accepted->len, "accepted difference"},
                 {verdict->unused_rules->len, "unused rule"}};
    bool has_list = false;
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        if (lists[i].count)
            say(page, TEXT_PLAIN, "%s%u %s%s", has_list ? ", " : "; ", lists[i].count,
                lists[i].noun, plural(lists[i].count));
        has_list |= lists[i].count > 0;
    }
    if ((has_list || verdict->unchecked->len) && !page->is_verbose)
        say(page, TEXT_FAINT, " (see --verbose)");
    g_string_append(page->out, ".\n");
}
