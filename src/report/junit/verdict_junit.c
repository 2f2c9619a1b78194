// One test case for each transaction, in a class for each endpoint.
#include "core/base/terminal.h"
#include "report/verdict_reports.h"

#include <inttypes.h>

// XML has no way to write most control characters, so they are written as on a terminal.
static void append_escaped(GString *out, Span text) {
    g_autoptr(GString) printable = g_string_new(NULL);
    terminal_escape(printable, text);
    g_string_replace(printable, "\xef\xbf\xbe", "\\ufffe", 0);
    g_string_replace(printable, "\xef\xbf\xbf", "\\uffff", 0);
    g_autofree char *escaped = g_markup_escape_text(printable->str, (gssize)printable->len);
    g_string_append(out, escaped);
}

typedef struct {
    GString *first;
    GString *all;
} Reasons;

static void add_reason(Reasons *reasons, const char *prefix, const Difference *difference) {
    g_autoptr(GString) line = g_string_new(prefix);
    verdict_append_difference(line, difference);
    if (!reasons->first->len)
        append_escaped(reasons->first, span_of_buffer(line));
    append_escaped(reasons->all, span_of_buffer(line));
    g_string_append_c(reasons->all, '\n');
}

// Takes the differences of one transaction off the front of a list that is in order.
static void add_reasons(Reasons *reasons, const char *prefix, const GArray *differences,
                        guint *next, uint64_t index) {
    for (; *next < differences->len && difference_at(differences, *next)->index == index; ++*next)
        add_reason(reasons, prefix, difference_at(differences, *next));
}

typedef struct {
    guint drift, differences, unstable, minor; // positions in the verdict's lists
    uint64_t failures, skipped;
} JunitCounts;

static void append_case(GString *out, const Verdict *verdict, const Outcome *outcome,
                        JunitCounts *tally) {
    g_autoptr(GString) first = g_string_new(NULL);
    g_autoptr(GString) all = g_string_new(NULL);
    Reasons reasons = {first, all};
    add_reasons(&reasons, "the reference no longer follows the recording: ", verdict->drift,
                &tally->drift, outcome->index);
    bool has_drifted = all->len > 0;
    add_reasons(&reasons, "", verdict->differences, &tally->differences, outcome->index);
    if (verdict->strict) {
        add_reasons(&reasons, "unstable: ", verdict->unstable, &tally->unstable, outcome->index);
        add_reasons(&reasons, "minor: ", verdict->minor, &tally->minor, outcome->index);
    }
    bool is_unwritten = outcome->kind == OUTCOME_ACCEPTED && outcome->shows_unwritten;
    g_string_append(out, "    <testcase classname=\"");
    append_escaped(out, outcome->endpoint);
    g_string_append_printf(out, "\" name=\"%" PRIu64 " ", outcome->index);
    append_escaped(out, outcome->request);
    if ((outcome->kind == OUTCOME_NOT_REACHED && !has_drifted) ||
        ((outcome->kind == OUTCOME_UNCHECKED || is_unwritten) && !all->len)) {
        tally->skipped++;
        g_string_append(out, "\">\n      <skipped message=\"");
        if (outcome->follows)
            g_string_append_printf(out, "follows from transaction %" PRIu64, outcome->follows);
        else if (is_unwritten)
            g_string_append(out, "not written yet");
        else if (outcome->kind == OUTCOME_UNCHECKED)
            g_string_append(out, "not all of the answer could be compared");
        else
            g_string_append(out, "the source does not hold the request's body");
        g_string_append(out, "\"/>\n    </testcase>\n");
    } else if (all->len) {
        tally->failures++;
        g_string_append_printf(out,
                               "\">\n      <failure message=\"%s\">%s</failure>\n    </testcase>\n",
                               first->str, all->str);
    } else {
        g_string_append(out, "\"/>\n");
    }
}

void verdict_append_junit(GString *out, const Verdict *verdict) {
    g_autoptr(GString) cases = g_string_new(NULL);
    JunitCounts tally = {0};
    for (guint i = 0; i < verdict->outcomes->len; i++)
        append_case(cases, verdict, verdict_outcome(verdict, i), &tally);
    g_autofree char *counts = g_strdup_printf("tests=\"%u\" failures=\"%" PRIu64 "\" errors=\"0\"",
                                              verdict->outcomes->len, tally.failures);
    g_string_append_printf(out,
                           "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n"
                           "  <testsuite name=\"ofcap %s\" %s skipped=\"%" PRIu64 "\">\n",
                           counts, verdict->is_check ? "check" : "replay", counts, tally.skipped);
    span_append(out, span_of_buffer(cases));
    g_string_append(out, "  </testsuite>\n</testsuites>\n");
}
