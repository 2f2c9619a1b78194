// A verdict for a person: its causes, and then a few lines that sum it up.
#include "core/base/terminal.h"
#include "report/terminal/verdict_page.h"
#include "report/verdict_progress.h"
#include "report/verdict_reports.h"

#include <inttypes.h>

static void say_drift(const Page *page) {
    if (!page->verdict->drift->len)
        return;
    if (page->verdict->is_check)
        say(page, TEXT_RED, "The old server no longer follows the recording.");
    else
        say(page, TEXT_RED, "The reference, %s, no longer follows the recording.",
            page->verdict->expected_name);
    g_string_append(page->out, "\n\n");
    say_causes(page, page->verdict->drift);
    if (page->verdict->differences->len) {
        say(page, TEXT_BOLD, "Against that reference:");
        g_string_append(page->out, "\n\n");
    }
}

static void say_heading(const Page *page, const char *heading, const GArray *differences) {
    if (!differences->len)
        return;
    say(page, TEXT_YELLOW, "%s", heading);
    g_string_append(page->out, "\n\n");
    say_causes(page, differences);
}

static void say_first_unstable(const Page *page) {
    if (!page->verdict->unstable->len)
        return;
    const Difference *first = difference_at(page->verdict->unstable, 0);
    g_autoptr(GString) place = g_string_new(NULL);
    verdict_append_place(place, first->where, first->at);
    say(page, TEXT_YELLOW, "Unstable: in some runs only, transaction %" PRIu64 " differs at ",
        first->index);
    style_append(page->out, page->colour, TEXT_YELLOW, span_of_buffer(place));
    g_string_append(page->out, ".\n");
}

static void say_operations(const Page *page) {
    static const char *const phrases[OPERATION_STATES][2] = {
        [OPERATION_DIFFERS] = {"differs", "differ"},
        [OPERATION_UNWRITTEN] = {"is not written yet", "are not written yet"},
        [OPERATION_NOT_REACHED] = {"was not reached", "were not reached"},
        [OPERATION_UNCHECKED] = {"is unchecked", "are unchecked"}};
    uint64_t counts[OPERATION_STATES];
    uint64_t total = verdict_count_operations(page->verdict, counts);
    say(page, TEXT_BOLD, "%" PRIu64 " of %" PRIu64 " operation%s agree%s", counts[OPERATION_AGREES],
        total, plural(total), total == 1 ? "s" : "");
    const char *separator = "; ";
    for (OperationState state = OPERATION_STATES; state-- > 0;) {
        if (!counts[state] || state == OPERATION_AGREES)
            continue;
        say(page, TEXT_PLAIN, "%s%" PRIu64 " %s", separator, counts[state],
            phrases[state][counts[state] > 1]);
        separator = ", ";
    }
    g_string_append(page->out, ".\n");
}

static void say_result(const Page *page, const uint64_t *totals) {
    const Verdict *verdict = page->verdict;
    bool passes = verdict_passes(verdict);
    uint64_t count = verdict_count_transactions(verdict);
    say(page, passes ? TEXT_GREEN : TEXT_RED, "%s", passes ? "Passed" : "Failed");
    say(page, TEXT_PLAIN,
        ": %s against %s, %" PRIu64 " transaction%s: %" PRIu64 " same, %" PRIu64
        " different, %" PRIu64 " not reached",
        verdict->actual_name, verdict->expected_name, count, plural(count), totals[OUTCOME_SAME],
        totals[OUTCOME_DIFFERENT], totals[OUTCOME_NOT_REACHED]);
    if (totals[OUTCOME_UNCHECKED])
        say(page, TEXT_PLAIN, ", %" PRIu64 " unchecked", totals[OUTCOME_UNCHECKED]);
    if (totals[OUTCOME_ACCEPTED])
        say(page, TEXT_PLAIN, ", %" PRIu64 " accepted", totals[OUTCOME_ACCEPTED]);
    if (verdict->is_idle)
        say(page, TEXT_PLAIN, "; this shard has nothing to check");
    else if (verdict->drift->len)
        say(page, TEXT_PLAIN, "; the %s no longer follows the recording",
            verdict->is_check ? "old server" : "reference");
    else if (verdict->was_damaged)
        say(page, TEXT_PLAIN, "; a capture is damaged, so not all of it was checked");
    else if (!verdict->compared)
        say(page, TEXT_PLAIN, "; the recording holds no answer to compare with");
    else if (!passes && !verdict->differences->len)
        say(page, TEXT_PLAIN, "; %s differences fail with --strict",
            verdict->unstable->len ? "unstable" : "minor");
    else if (verdict->unstable->len)
        say(page, TEXT_PLAIN, "; %u unstable difference%s, which --strict would fail",
            verdict->unstable->len, plural(verdict->unstable->len));
    g_string_append(page->out, ".\n");
}

void verdict_append_text(GString *out, const Verdict *verdict, bool colour, bool is_verbose) {
    Page page = {out, colour, is_verbose, verdict};
    uint64_t totals[OUTCOME_KINDS] = {0};
    for (guint i = 0; i < verdict->outcomes->len; i++)
        totals[verdict_outcome(verdict, i)->kind] += 1 + verdict_outcome(verdict, i)->more;
    bool has_causes = is_verbose || !verdict->is_shadow;
    if (has_causes)
        say_drift(&page);
    if (verdict->exploration) {
        say_exploration(&page);
        return;
    }
    if (has_causes)
        say_causes(&page, verdict->differences);
    if (is_verbose || verdict->strict) {
        say_heading(&page,
                    "Unstable: the new server did these in some of its runs, and not in all.",
                    verdict->unstable);
        say_minor(&page);
    } else {
        say_first_unstable(&page);
    }
    if (is_verbose) {
        say_heading(&page, "Accepted:", verdict->accepted);
        say_endpoints(&page, totals);
        say_masks(&page, "masked", verdict->masks);
        say_masks(&page, "unchecked", verdict->unchecked);
    }
    if (verdict->command && verdict->differences->len && verdict_can_be_accepted(verdict)) {
        say(&page, TEXT_FAINT,
            "To keep these changes, add --accept; to keep just one, add it to its rerun command.");
        end_line(&page);
    }
    if (verdict->is_shadow)
        say_shadow(&page);
    say_operations(&page);
    say_counts(&page);
    say_result(&page, totals);
}
