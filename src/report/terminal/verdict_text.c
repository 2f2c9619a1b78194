#include "core/base/terminal.h"
#include "report/terminal/table.h"
#include "report/verdict_progress.h"
#include "report/verdict_reports.h"

#include <inttypes.h>

enum {
    MOST_ENTRIES = 50,
    MOST_INDEXES = 8
};

typedef struct {
    GString *out;
    bool colour;
    const Verdict *verdict;
} Page;

#define say(page, ink, ...) style_printf((page)->out, (page)->colour, ink, __VA_ARGS__)

static void end_line(const Page *page) {
    g_string_append_c(page->out, '\n');
}

// Transactions that have something in common.
typedef struct {
    uint64_t first[MOST_INDEXES];
    uint64_t last;
    uint64_t count;
} Indexes;

static void add_index(Indexes *indexes, uint64_t index) {
    if (index == indexes->last)
        return;
    if (indexes->count < MOST_INDEXES)
        indexes->first[indexes->count] = index;
    indexes->count++;
    indexes->last = index;
}

static void say_indexes(const Page *page, const Indexes *indexes) {
    for (size_t i = 0; i < MIN(indexes->count, MOST_INDEXES); i++)
        say(page, INK_PLAIN, "%s%" PRIu64, i ? ", " : "", indexes->first[i]);
    say(page, INK_PLAIN, "%s", indexes->count > MOST_INDEXES ? ", ..." : "");
}

// The differences that have one cause.
typedef struct {
    const Difference *first;
    uint64_t count;
    Indexes indexes;
    Indexes blocked;
} Entry;

static GPtrArray *gather(const GArray *differences) {
    GPtrArray *entries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_cause = span_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_index = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < differences->len; i++) {
        Difference *difference = difference_at(differences, i);
        Entry *entry = g_hash_table_lookup(by_index, &difference->follows);
        if (entry) {
            add_index(&entry->blocked, difference->index);
            continue;
        }
        if (!(entry = g_hash_table_lookup(by_cause, &difference->cause))) {
            g_ptr_array_add(entries, entry = g_new0(Entry, 1));
            entry->first = difference;
            g_hash_table_insert(by_cause, &difference->cause, entry);
        }
        entry->count++;
        add_index(&entry->indexes, difference->index);
        // What is missing blocks others, and a wrong value does not.
        if (!difference->actual.ptr || !g_hash_table_contains(by_index, &difference->index))
            g_hash_table_insert(by_index, &difference->index, entry);
    }
    return entries;
}

static const char *describe_kind(const char *kind) {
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

static void say_value(const Page *page, const char *label, Ink ink, Span value) {
    say(page, INK_FAINT, "    %-10s", label);
    style_append(page->out, page->colour, value.ptr ? ink : INK_FAINT,
                 value.ptr ? value : SPAN("(nothing)"));
    end_line(page);
}

static void say_lines(const Page *page, const char *label, Span text) {
    for (Span line; span_split(&text, '\n', &line); label = "") {
        if (span_trim(line).len)
            say_value(page, label, INK_PLAIN, span_trim(line));
    }
}

static void say_entry(const Page *page, const Entry *entry) {
    const Difference *difference = entry->first;
    g_autoptr(GString) place = g_string_new("  ");
    verdict_append_place(place, difference->where, difference->at);
    say(page, INK_BOLD, "%" PRIu64 "  ", difference->index);
    style_append(page->out, page->colour, INK_BOLD,
                 verdict_find(page->verdict, difference->index)->request);
    end_line(page);
    style_append(page->out, page->colour, INK_CYAN, span_of_buffer(place));
    say(page, INK_PLAIN, " %s", describe_kind(difference->kind));
    if (difference->note.len)
        style_append(g_string_append(page->out, ": "), page->colour, INK_PLAIN, difference->note);
    end_line(page);
    say_value(page, "expected", INK_GREEN, difference->expected);
    say_value(page, "actual", INK_RED, difference->actual);
    say_lines(page, "sent", difference->sent);
    say_lines(page, "answered", difference->answered);
    if (difference->likely_cause.ptr) {
        say(page, INK_YELLOW, "  The likeliest cause is ");
        style_append(page->out, page->colour, INK_YELLOW, difference->likely_cause);
        g_string_append(page->out, ".\n");
    }
    if (entry->count > 1) {
        say(page, INK_YELLOW, "  %" PRIu64 " times", entry->count);
        say(page, INK_PLAIN, ", in %" PRIu64 " transaction%s: ", entry->indexes.count,
            plural(entry->indexes.count));
        say_indexes(page, &entry->indexes);
        end_line(page);
    }
    if (entry->blocked.count) {
        say(page, INK_YELLOW, "  %" PRIu64 " later failure%s from it: ", entry->blocked.count,
            entry->blocked.count == 1 ? " follows" : "s follow");
        say_indexes(page, &entry->blocked);
        end_line(page);
    }
    end_line(page);
}

static void say_differences(const Page *page, const GArray *differences) {
    g_autoptr(GPtrArray) entries = gather(differences);
    for (guint i = 0; i < MIN(entries->len, MOST_ENTRIES); i++)
        say_entry(page, entries->pdata[i]);
    if (entries->len > MOST_ENTRIES) {
        say(page, INK_PLAIN, "... and %u more, which --json lists.", entries->len - MOST_ENTRIES);
        g_string_append(page->out, "\n\n");
    }
}

static void say_drift(const Page *page) {
    if (!page->verdict->drift->len)
        return;
    if (page->verdict->is_check)
        say(page, INK_RED, "The old server no longer follows the recording.");
    else
        say(page, INK_RED, "The reference, %s, no longer follows the recording.",
            page->verdict->expected_name);
    g_string_append(page->out, "\n\n");
    say_differences(page, page->verdict->drift);
    if (page->verdict->differences->len) {
        say(page, INK_BOLD, "Against that reference:");
        g_string_append(page->out, "\n\n");
    }
}

static void say_unstable(const Page *page) {
    if (!page->verdict->unstable->len)
        return;
    say(page, INK_YELLOW,
        "Unstable: the new server did these in some of its runs, and not in all.");
    g_string_append(page->out, "\n\n");
    say_differences(page, page->verdict->unstable);
}

static void add_place(Table *table, Span where, Span at) {
    g_autoptr(GString) place = g_string_new(NULL);
    verdict_append_place(place, where, at);
    table_add(table, INK_PLAIN, span_of_buffer(place));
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

static void say_minor(const Page *page) {
    g_autoptr(GPtrArray) rows = gather_minor(page->verdict);
    if (!rows->len)
        return;
    g_auto(Table) table = {.column_count = 4, .colour = page->colour};
    table_add(&table, INK_BOLD, SPAN("minor"));
    table_add(&table, INK_BOLD, SPAN("kind"));
    table_add(&table, INK_BOLD, SPAN("on"));
    table_add(&table, INK_BOLD, SPAN(""));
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
        table_printf(&table, INK_YELLOW, "%s", difference->kind);
        if (row->endpoints > 1)
            table_printf(&table, INK_PLAIN, "%" PRIu64 " endpoints", row->endpoints);
        else
            table_add(&table, INK_PLAIN, difference->endpoint);
        table_add(&table, INK_FAINT, span_of_buffer(values));
    }
    flush_table(page, &table);
}

static void say_progress(const Page *page, const uint64_t *totals) {
    static const Ink inks[] = {INK_GREEN, INK_RED, INK_YELLOW, INK_YELLOW};
    OutcomeKind last = totals[OUTCOME_UNCHECKED] ? OUTCOME_UNCHECKED : OUTCOME_NOT_REACHED;
    g_autoptr(GArray) rows = verdict_progress(page->verdict);
    g_auto(Table) table = {.columns[1 ... OUTCOME_KINDS].right = true,
                           .column_count = 2 + last,
                           .colour = page->colour};
    table_add(&table, INK_BOLD, SPAN("endpoint"));
    for (OutcomeKind kind = OUTCOME_SAME; kind <= last; kind++)
        table_printf(&table, INK_BOLD, "%s", outcome_kind_name(kind));
    for (guint i = 0; i < rows->len; i++) {
        const EndpointProgress *row = &g_array_index(rows, EndpointProgress, i);
        table_add(&table, INK_PLAIN, row->endpoint);
        for (OutcomeKind kind = OUTCOME_SAME; kind <= last; kind++) {
            table_printf(&table, row->counts[kind] ? inks[kind] : INK_FAINT, "%" PRIu64,
                         row->counts[kind]);
        }
    }
    flush_table(page, &table);
}

static void say_masks(const Page *page, const char *title, const GArray *masks) {
    bool has_operations = masks == page->verdict->unchecked;
    if (!masks->len)
        return;
    g_auto(Table) table = {
        .columns[2].right = true, .column_count = 3 + has_operations, .colour = page->colour};
    table_add(&table, INK_BOLD, span_of_string(title));
    table_add(&table, INK_BOLD, SPAN("why"));
    table_add(&table, INK_BOLD, SPAN("count"));
    if (has_operations)
        table_add(&table, INK_BOLD, SPAN("on"));
    for (guint i = 0; i < masks->len; i++) {
        const Mask *mask = &g_array_index(masks, Mask, i);
        add_place(&table, mask->where, mask->at);
        table_printf(&table, INK_PLAIN, "%s", mask->why);
        table_printf(&table, INK_PLAIN, "%" PRIu64, mask->count);
        if (has_operations)
            table_add(&table, INK_PLAIN, mask->operation);
    }
    flush_table(page, &table);
}

static void say_result(const Page *page, const uint64_t *totals) {
    const Verdict *verdict = page->verdict;
    bool passes = verdict_passes(verdict);
    say(page, INK_PLAIN, "%" PRIu64 " value%s checked, and %" PRIu64 " not",
        verdict->checked_values, verdict->checked_values == 1 ? " was" : "s were",
        verdict->unchecked_values);
    if (verdict->skipped)
        say(page, INK_PLAIN, "; [replay] skipped %" PRIu64 " transaction%s", verdict->skipped,
            plural(verdict->skipped));
    g_string_append(page->out, ".\n");
    say(page, passes ? INK_GREEN : INK_RED, "%s", passes ? "Passed" : "Failed");
    say(page, INK_PLAIN,
        ": %s against %s, %u transaction%s: %" PRIu64 " same, %" PRIu64 " different, %" PRIu64
        " not reached",
        verdict->actual_name, verdict->expected_name, verdict->outcomes->len,
        plural(verdict->outcomes->len), totals[OUTCOME_SAME], totals[OUTCOME_DIFFERENT],
        totals[OUTCOME_NOT_REACHED]);
    if (totals[OUTCOME_UNCHECKED])
        say(page, INK_PLAIN, ", %" PRIu64 " unchecked", totals[OUTCOME_UNCHECKED]);
    if (verdict->drift->len)
        say(page, INK_PLAIN, "; the %s no longer follows the recording",
            verdict->is_check ? "old server" : "reference");
    else if (!verdict->compared)
        say(page, INK_PLAIN, "; the recording holds no answer to compare with");
    else if (!passes && !verdict->differences->len)
        say(page, INK_PLAIN, "; %s differences fail with --strict",
            verdict->unstable->len ? "unstable" : "minor");
    else if (verdict->unstable->len)
        say(page, INK_PLAIN, "; %u unstable difference%s, which --strict would fail",
            verdict->unstable->len, plural(verdict->unstable->len));
    g_string_append(page->out, ".\n");
}

void verdict_append_text(GString *out, const Verdict *verdict, bool colour) {
    Page page = {out, colour, verdict};
    uint64_t totals[OUTCOME_KINDS] = {0};
    for (guint i = 0; i < verdict->outcomes->len; i++)
        totals[verdict_outcome(verdict, i)->kind]++;
    say_drift(&page);
    say_differences(&page, verdict->differences);
    say_unstable(&page);
    say_minor(&page);
    say_progress(&page, totals);
    say_masks(&page, "masked", verdict->masks);
    say_masks(&page, "unchecked", verdict->unchecked);
    say_result(&page, totals);
}
