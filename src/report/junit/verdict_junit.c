// One test case for each transaction, in a class for each endpoint. Of an exploration, one for each
// operation.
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
    uint64_t cases, failures, skipped;
    int64_t elapsed_us;
} JunitCounts;

// Readers take seconds, with a point whatever the locale, and Jenkins's schema three decimals.
static void append_time(GString *out, int64_t elapsed_us) {
    int64_t milliseconds = (elapsed_us + 500) / 1000;
    g_string_append_printf(out, " time=\"%" PRId64 ".%03" PRId64 "\"", milliseconds / 1000,
                           milliseconds % 1000);
}

// Goes on from the end of the case's name. `skipped` says why it is, or is NULL.
static void end_case(GString *out, Reasons reasons, const char *skipped, int64_t elapsed_us,
                     JunitCounts *tally) {
    tally->cases++;
    tally->elapsed_us += elapsed_us;
    append_time(g_string_append_c(out, '"'), elapsed_us);
    if (skipped) {
        tally->skipped++;
        append_escaped(g_string_append(out, ">\n      <skipped message=\""),
                       span_of_string(skipped));
        g_string_append(out, "\"/>\n    </testcase>\n");
    } else if (reasons.all->len) {
        tally->failures++;
        g_string_append_printf(
            out,
            ">\n      <failure message=\"%s\" type=\"difference\">%s</failure>\n    </testcase>\n",
            reasons.first->str, reasons.all->str);
    } else {
        g_string_append(out, "/>\n");
    }
}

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
    bool is_skipped = (outcome->kind == OUTCOME_NOT_REACHED && !has_drifted) ||
                      ((outcome->kind == OUTCOME_UNCHECKED || is_unwritten) && !all->len);
    g_autofree char *follows =
        is_skipped && outcome->follows
            ? g_strdup_printf("follows from transaction %" PRIu64, outcome->follows)
            : NULL;
    const char *why = is_unwritten ? "not written yet"
                      : outcome->kind == OUTCOME_UNCHECKED
                          ? "not all of the answer could be compared"
                          : "the source does not hold the request's body";
    end_case(out, reasons, is_skipped ? follows ?: why : NULL, outcome->elapsed_us, tally);
}

static void add_discovery(Reasons *reasons, const Verdict *verdict, const Discovery *discovery) {
    g_autofree char *prefix =
        g_strdup_printf("%s%.*s: ", discovery->is_unstable ? "unstable: " : "",
                        (int)discovery->variation.len, discovery->variation.ptr ?: "");
    const GArray *all = discovery->is_unstable ? verdict->unstable : verdict->differences;
    for (uint64_t before = discovery->requests->len; before-- > 0;) {
        append_escaped(reasons->all,
                       verdict_find(verdict, discovery->last_index - before)->request);
        append_escaped(
            g_string_append_c(reasons->all, ' '),
            ((Transaction *)discovery->requests->pdata[discovery->requests->len - 1 - before])
                ->request->body);
        g_string_append_c(reasons->all, '\n');
    }
    for (guint i = 0; i < all->len; i++) {
        if (difference_at(all, i)->index == discovery->last_index)
            add_reason(reasons, discovery->variation.ptr ? prefix : "", difference_at(all, i));
    }
}

static void add_of_operation(Reasons *reasons, const char *prefix, const GArray *differences,
                             const char *operation) {
    for (guint i = 0; i < differences->len; i++) {
        if (span_equal(difference_at(differences, i)->operation, span_of_string(operation)))
            add_reason(reasons, prefix, difference_at(differences, i));
    }
}

static void append_operation(GString *out, const Verdict *verdict, const Coverage *row,
                             JunitCounts *tally) {
    g_autoptr(GString) first = g_string_new(NULL);
    g_autoptr(GString) all = g_string_new(NULL);
    Reasons reasons = {first, all};
    add_of_operation(&reasons, "the old server no longer follows the recording: ", verdict->drift,
                     row->operation);
    for (guint i = 0; i < verdict->exploration->discoveries->len; i++) {
        const Discovery *discovery = exploration_discovery(verdict->exploration, i);
        if ((verdict->strict || !discovery->is_unstable) &&
            g_ptr_array_find(discovery->operations, row->operation, NULL))
            add_discovery(&reasons, verdict, discovery);
    }
    if (verdict->strict)
        add_of_operation(&reasons, "minor: ", verdict->minor, row->operation);
    g_string_append(out, "    <testcase classname=\"explore\" name=\"");
    append_escaped(out, span_of_string(row->operation));
    const char *skipped = !row->variations ? row->obstacle ?: "the time did not allow it"
                          : row->agreement == AGREEMENT_UNCONFIRMED
                              ? "a difference is suspected, and not confirmed"
                              : NULL;
    end_case(out, reasons, all->len ? NULL : skipped, row->elapsed_us, tally);
}

void verdict_append_junit(GString *out, const Verdict *verdict) {
    g_autoptr(GString) cases = g_string_new(NULL);
    JunitCounts tally = {0};
    const GArray *operations = verdict->exploration ? verdict->exploration->coverage : NULL;
    for (guint i = 0; !operations && i < verdict->outcomes->len; i++)
        append_case(cases, verdict, verdict_outcome(verdict, i), &tally);
    for (guint i = 0; operations && i < operations->len; i++)
        append_operation(cases, verdict, &g_array_index(operations, Coverage, i), &tally);
    g_autoptr(GString) counts = g_string_new(NULL);
    g_string_printf(counts, "tests=\"%" PRIu64 "\" failures=\"%" PRIu64 "\" errors=\"0\"",
                    tally.cases, tally.failures);
    append_time(counts, tally.elapsed_us);
    g_string_append_printf(out,
                           "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n"
                           "  <testsuite name=\"ofcap %s\" %s skipped=\"%" PRIu64 "\">\n",
                           counts->str,
                           operations          ? "explore"
                           : verdict->is_check ? "check"
                                               : "replay",
                           counts->str, tally.skipped);
    span_append(out, span_of_buffer(cases));
    g_string_append(out, "  </testsuite>\n</testsuites>\n");
}
