// A shadow's causes as they appear, and its lines in the verdict.
#include "core/base/terminal.h"
#include "report/terminal/verdict_page.h"
#include "report/verdict_reports.h"

#include <inttypes.h>

enum {
    MOST_TOLD = 1000,
    MOST_KEYS = 100 * 1000
};

struct PrintedCauses {
    GHashTable *keys[2]; // hashes: of the differences, and of the drift
    unsigned count;
};

PrintedCauses *printed_causes_new(void) {
    PrintedCauses *told = g_new(PrintedCauses, 1);
    *told = (PrintedCauses){{g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)}, 0};
    return told;
}

void printed_causes_free(PrintedCauses *told) {
    g_hash_table_unref(told->keys[0]);
    g_hash_table_unref(told->keys[1]);
    g_free(told);
}

// It is new if any of its places is. What follows from a failure of an earlier round is not.
static bool note_cause(GHashTable *keys, const DifferenceCause *cause) {
    g_auto(Arena) arena = {0};
    bool is_new = false;
    for (guint i = 0; i < cause->all->len && g_hash_table_size(keys) < MOST_KEYS; i++) {
        const Difference *difference = cause->all->pdata[i];
        if (difference->follows)
            continue;
        bool is_new_here = g_hash_table_add(keys, GSIZE_TO_POINTER(span_hash(difference->cause)));
        bool is_new_anywhere = g_hash_table_add(
            keys,
            GSIZE_TO_POINTER(span_hash(difference_key_across_operations(&arena, difference))));
        // A line's number changes from page to page, and the words that a rule names it by do not.
        bool is_new_wording =
            !span_starts_with(difference->at, SPAN("line ")) || !difference->general_rule.len ||
            g_hash_table_add(keys, GSIZE_TO_POINTER(span_hash(difference->general_rule)));
        is_new |= is_new_here && is_new_anywhere && is_new_wording;
    }
    return is_new;
}

static void say_new_causes(const Page *page, const GArray *differences, PrintedCauses *told) {
    bool is_drift = differences == page->verdict->drift;
    g_autoptr(GPtrArray) causes = verdict_causes(page->verdict, differences);
    for (guint i = 0; i < causes->len && told->count < MOST_TOLD; i++) {
        if (!note_cause(told->keys[is_drift], causes->pdata[i]))
            continue;
        if (is_drift)
            say(page, TEXT_RED, "The reference, %s, no longer follows the recording: ",
                page->verdict->expected_name);
        say_cause(page, causes->pdata[i], !is_drift);
        if (++told->count == MOST_TOLD)
            g_string_append(page->out, "Further causes are only counted.\n\n");
    }
}

void verdict_append_new_causes(GString *out, const Verdict *round, PrintedCauses *told, bool colour,
                               bool is_verbose) {
    Page page = {out, colour, is_verbose, round};
    say_new_causes(&page, round->drift, told);
    say_new_causes(&page, round->differences, told);
}

void say_shadow(const Page *page) {
    const ShadowCounts *counts = &page->verdict->shadow;
    say(page, TEXT_PLAIN, "The shadow's lag was %.1f s at the end, and %.1f s at most",
        (double)counts->lag_us / G_USEC_PER_SEC, (double)counts->most_lag_us / G_USEC_PER_SEC);
    if (counts->left_out)
        say(page, TEXT_PLAIN, "; it left out %" PRIu64 " transaction%s, as asked", counts->left_out,
            plural(counts->left_out));
    if (counts->not_played)
        say(page, TEXT_YELLOW, "; %" PRIu64 " transaction%s read and not played",
            counts->not_played, counts->not_played == 1 ? " was" : "s were");
    if (counts->is_cut_short)
        say(page, TEXT_YELLOW, "; it ended before it had caught up");
    g_string_append(page->out, ".\n");
}
