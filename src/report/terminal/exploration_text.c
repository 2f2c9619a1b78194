// An exploration for a person: its causes, the worst first, then what was covered.
#include "core/base/shorten.h"
#include "core/base/terminal.h"
#include "decode/values/field.h"
#include "report/terminal/table.h"
#include "report/terminal/verdict_page.h"
#include "report/verdict_reports.h"

#include <inttypes.h>

enum {
    MOST_FULL_ENTRIES = 12, // and the rest get a line each
    MOST_REQUESTS = 8,      // of one entry
    MOST_PLACES = 3,
    MOST_OPERATIONS = 4,
    MOST_FAILURES = 5,
    LONGEST_PART = 110 // of a target or a body
};

static void say_short(const Page *page, TextStyle style, Span text) {
    g_auto(Arena) arena = {0};
    style_append(page->out, page->colour, style,
                 page->is_verbose ? text
                                  : span_shorten(&arena, text, &(size_t){0}, 0, LONGEST_PART));
}

static bool is_credential(const Redaction *record) {
    return span_equal(record->where, SPAN("request.headers"));
}

static bool is_sent_as_credential(const Discovery *discovery, Span placeholder) {
    for (guint i = 0; i < discovery->requests->len; i++) {
        const Transaction *other = discovery->requests->pdata[i];
        for (size_t k = 0; k < other->redaction_count; k++) {
            if (is_credential(&other->redactions[k]) &&
                span_equal(other->redactions[k].placeholder, placeholder))
                return true;
        }
    }
    return false;
}

// Who asks is hard to follow otherwise: "with" what a request sends, and what it "gets".
static void say_credentials(const Page *page, const Discovery *discovery,
                            const Transaction *transaction) {
    g_autoptr(GString) said = g_string_new(NULL);
    for (int gets = 0; gets < 2; gets++) {
        const char *word = gets ? " gets" : " with";
        for (const Redaction *record = transaction->redactions;
             record < transaction->redactions + transaction->redaction_count; record++) {
            bool fits = gets ? !where_is_sent(transaction, record->where) &&
                                   is_sent_as_credential(discovery, record->placeholder)
                             : is_credential(record);
            if (fits && span_find(span_of_buffer(said), record->placeholder) == SPAN_NOT_FOUND) {
                span_append(g_string_append_c(g_string_append(said, word), ' '),
                            record->placeholder);
                word = "";
            }
        }
    }
    if (said->len)
        say_short(page, TEXT_FAINT, span_of_buffer(g_string_prepend(said, "  ")));
}

static bool has_several_sessions(const Page *page, const Discovery *discovery) {
    const Outcome *last = verdict_find(page->verdict, discovery->last_index);
    for (const Outcome *one = last - (discovery->requests->len - 1); one < last; one++) {
        for (const Outcome *other = one + 1; other < last; other++) {
            if (span_equal(one->operation, other->operation))
                return true;
        }
    }
    return false;
}

static void say_request(const Page *page, const Discovery *discovery, guint position) {
    const Transaction *transaction = discovery->requests->pdata[position];
    bool is_varied =
        position == (discovery->variation.ptr ? discovery->varied : discovery->requests->len - 1);
    g_autoptr(GString) line = g_string_new(NULL);
    span_append(line, transaction->request->method);
    message_append_target(g_string_append_c(line, ' '), transaction->request);
    say(page, TEXT_YELLOW, "%s", is_varied ? "  > " : "    ");
    say_short(page, is_varied ? TEXT_BOLD : TEXT_PLAIN, span_of_buffer(line));
    if (transaction->request->body.len) {
        g_string_append(page->out, "  ");
        say_short(page, is_varied ? TEXT_PLAIN : TEXT_FAINT, transaction->request->body);
    }
    if (has_several_sessions(page, discovery))
        say_credentials(page, discovery, transaction);
    end_line(page);
    for (size_t i = 0; i < transaction->message_count; i++) {
        g_auto(Arena) arena = {0};
        Span message = sent_message_text(&arena, transaction, i);
        if (message.ptr) {
            g_string_append(page->out, "      ");
            say_short(page, is_varied ? TEXT_PLAIN : TEXT_FAINT,
                      message.len ? message : SPAN("(an empty message)"));
            end_line(page);
        }
    }
}

static void say_title(const Page *page, const Discovery *discovery, size_t number) {
    size_t before = discovery->variation.ptr ? discovery->requests->len - 1 - discovery->varied : 0;
    say(page, TEXT_BOLD, "%zu  ", number);
    say_short(page, TEXT_BOLD,
              verdict_find(page->verdict, discovery->last_index - before)->operation);
    g_string_append(page->out, ": ");
    say_short(page, TEXT_CYAN,
              discovery->variation.ptr ? discovery->variation : SPAN("as it was recorded"));
    say(page, TEXT_PLAIN, "%s", before ? "; a later answer shows it" : "");
    end_line(page);
}

static void say_differences(const Page *page, const Discovery *discovery) {
    const GArray *all =
        discovery->is_unstable ? page->verdict->unstable : page->verdict->differences;
    guint count = 0;
    for (guint i = 0; i < all->len; i++) {
        if (difference_at(all, i)->index == discovery->last_index &&
            (count++ < MOST_PLACES || page->is_verbose))
            say_difference(page, difference_at(all, i));
    }
    if (count > MOST_PLACES && !page->is_verbose)
        g_string_append_printf(page->out, "  and %u more place%s\n", count - MOST_PLACES,
                               plural(count - MOST_PLACES));
    if (discovery->host_ending.ptr) {
        say(page, TEXT_RED, "  The rewrite %s.", discovery->host_ending.ptr);
        end_line(page);
    }
}

static void say_reach(const Page *page, const Discovery *discovery) {
    const GPtrArray *operations = discovery->operations;
    guint shown = page->is_verbose ? operations->len : MIN(operations->len, MOST_OPERATIONS);
    if (discovery->occurrences < 2)
        return;
    say(page, TEXT_YELLOW, "  Seen %" PRIu64 " times", discovery->occurrences);
    for (guint i = 0; operations->len > 1 && i < shown; i++) {
        g_string_append(page->out, i ? ", " : ", in ");
        style_append(page->out, page->colour, TEXT_PLAIN, span_of_string(operations->pdata[i]));
    }
    if (shown < operations->len)
        say(page, TEXT_PLAIN, " and %u more", operations->len - shown);
    end_line(page);
}

static void say_entry(const Page *page, const Discovery *discovery) {
    guint count = discovery->requests->len;
    guint first = page->is_verbose ? 0 : count - MIN(count, MOST_REQUESTS);
    if (first) {
        say(page, TEXT_FAINT, "    (after %u other request%s)", first, plural(first));
        end_line(page);
    }
    for (guint i = first; i < count; i++)
        say_request(page, discovery, i);
    say_differences(page, discovery);
    say_reach(page, discovery);
    if (discovery->script.ptr)
        say_labelled(page, "script", TEXT_PLAIN, discovery->script);
    if (discovery->saved_as.ptr)
        say_labelled(page, "saved as", TEXT_PLAIN, discovery->saved_as);
    end_line(page);
}

static const char *heading_of(const Discovery *discovery) {
    static const char *const headings[] = {
        "The rewrite allows what the old server refuses.", "The rewrite fails, or gives no answer.",
        "The status differs.", "The body differs.", "Only headers differ."};
    return discovery->is_unstable
               ? "Unstable: the rewrite did these in some of its runs, and not in all."
               : headings[discovery->severity];
}

// Returns how many causes there are that are not unstable.
static size_t say_discoveries(const Page *page) {
    const Exploration *exploration = page->verdict->exploration;
    size_t number = 0;
    size_t confirmed = 0;
    const Discovery *last = NULL;
    for (guint i = 0; i < exploration->discoveries->len; i++) {
        const Discovery *discovery = exploration_discovery(exploration, i);
        bool is_heading = !last || heading_of(last) != heading_of(discovery);
        if (!is_heading && last->cause == discovery->cause && !page->is_verbose)
            continue;
        bool is_short = number >= MOST_FULL_ENTRIES && !page->is_verbose;
        if (is_heading && number > MOST_FULL_ENTRIES && is_short)
            end_line(page);
        if (is_heading) {
            say(page, discovery->is_unstable ? TEXT_YELLOW : TEXT_RED, "%s", heading_of(discovery));
            g_string_append(page->out, "\n\n");
        }
        confirmed += !discovery->is_unstable && (is_heading || last->cause != discovery->cause);
        say_title(page, discovery, ++number);
        if (!is_short)
            say_entry(page, discovery);
        last = discovery;
    }
    if (number > MOST_FULL_ENTRIES && !page->is_verbose) {
        say(page, TEXT_FAINT, "--verbose and --json have each of these in full.");
        g_string_append(page->out, "\n\n");
    }
    return confirmed;
}

static void say_old_failures(const Page *page) {
    const GArray *failures = page->verdict->exploration->old_failures;
    guint shown = page->is_verbose ? failures->len : MIN(failures->len, MOST_FAILURES);
    if (!failures->len)
        return;
    say(page, TEXT_YELLOW, "The old server itself failed, and was started again.");
    g_string_append(page->out, "\n\n");
    for (guint i = 0; i < shown; i++) {
        const OldFailure *failure = &g_array_index(failures, OldFailure, i);
        g_string_append(page->out, "  ");
        say_short(page, TEXT_BOLD, span_of_string(failure->operation));
        g_string_append(page->out, ": ");
        say_short(page, TEXT_CYAN,
                  failure->variation.ptr ? failure->variation : SPAN("as it was recorded"));
        say(page, TEXT_PLAIN, "; it %s", failure->failure.ptr);
        end_line(page);
    }
    if (shown < failures->len)
        g_string_append_printf(page->out, "  and %u more\n", failures->len - shown);
    end_line(page);
}

static void add_statuses(Table *table, const GArray *statuses) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < statuses->len; i++) {
        int status = g_array_index(statuses, int, i);
        g_string_append(text, i ? " " : "");
        if (status > 0)
            g_string_append(text, status_name(status).text);
        else
            g_string_append(text, "none");
    }
    table_add(table, TEXT_PLAIN, span_of_buffer(text));
}

static void say_coverage(const Page *page) {
    static const struct {
        TextStyle style;
        const char *word;
    } agreements[] = {{TEXT_FAINT, ""},
                      {TEXT_GREEN, "agree"},
                      {TEXT_CYAN, "differ, as accepted"},
                      {TEXT_YELLOW, "may differ"},
                      {TEXT_RED, "differ"}};
    const Exploration *exploration = page->verdict->exploration;
    g_auto(Table) table = {.columns[1].right = true, .column_count = 5, .colour = page->colour};
    const char *headings[] = {"operation", "asked", "recorded", "found now",
                              exploration->has_new ? "the hosts" : ""};
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        table_add(&table, TEXT_BOLD, span_of_string(headings[i]));
    for (guint i = 0; i < exploration->coverage->len; i++) {
        const Coverage *row = &g_array_index(exploration->coverage, Coverage, i);
        table_add(&table, TEXT_PLAIN, span_of_string(row->operation));
        table_printf(&table, TEXT_PLAIN, "%" PRIu64, row->variations);
        add_statuses(&table, row->recorded);
        add_statuses(&table, row->found);
        if (row->variations)
            table_printf(&table, agreements[row->agreement].style, "%s",
                         agreements[row->agreement].word);
        else
            table_printf(&table, TEXT_YELLOW, "not explored%s%s", row->obstacle ? ": " : "",
                         row->obstacle ?: "");
    }
    table_flush(&table, page->out, "  ");
    end_line(page);
}

static void say_extent(const Page *page) {
    const Exploration *exploration = page->verdict->exploration;
    say(page, TEXT_PLAIN, "Asked %" PRIu64 " variation%s in %.1f s, with --seed %" PRIu32,
        exploration->variations, plural(exploration->variations), exploration->search_seconds,
        exploration->seed);
    if (exploration->waiting || exploration->unreached)
        say(page, TEXT_PLAIN, "; more --seconds would reach %" PRIu64 " more",
            exploration->waiting);
    if (exploration->unreached)
        say(page, TEXT_PLAIN, ", and %" PRIu64 " more recording%s", exploration->unreached,
            plural(exploration->unreached));
    g_string_append(page->out, ".\n");
    if (exploration->has_new)
        say_counts(page);
    const GPtrArray *saved = exploration->saved;
    if (saved->len) {
        g_string_append(page->out, "Saved ");
        style_append(page->out, page->colour, TEXT_BOLD, span_of_string(saved->pdata[0]));
        if (saved->len > 1)
            style_append(g_string_append(page->out, saved->len > 2 ? " to " : " and "),
                         page->colour, TEXT_BOLD, span_of_string(saved->pdata[saved->len - 1]));
        g_string_append_printf(page->out, "; 'ofcap extract' puts %s in the corpus.\n",
                               saved->len > 1 ? "them" : "it");
    } else if (page->verdict->differences->len || !exploration->has_new) {
        say(page, TEXT_FAINT,
            "With --save NAME these become recordings, which 'ofcap check' guards and can accept.");
        end_line(page);
    }
}

static void say_result(const Page *page, size_t causes) {
    const Verdict *verdict = page->verdict;
    const Exploration *exploration = verdict->exploration;
    bool passes = verdict_passes(verdict);
    say(page, passes ? TEXT_GREEN : TEXT_RED, "%s",
        !passes                ? "Failed"
        : exploration->has_new ? "Passed"
                               : "Done");
    if (!exploration->has_new)
        say(page, TEXT_PLAIN, ": old alone, since there is no [host new]");
    else if (causes)
        say(page, TEXT_PLAIN, ": new against old, %zu cause%s of difference", causes,
            plural(causes));
    else
        say(page, TEXT_PLAIN, ": new against old, no difference was confirmed");
    guint unexplored = 0;
    for (guint i = 0; i < exploration->coverage->len; i++)
        unexplored += !g_array_index(exploration->coverage, Coverage, i).variations;
    if (unexplored)
        say(page, TEXT_YELLOW, "; %u of %u operations not explored", unexplored,
            exploration->coverage->len);
    if (exploration->unconfirmed)
        say(page, TEXT_YELLOW, "; %" PRIu64 " suspected cause%s left unconfirmed for lack of time",
            exploration->unconfirmed, plural(exploration->unconfirmed));
    if (verdict->drift->len)
        say(page, TEXT_PLAIN,
            "; the old server no longer follows a recording, which was not explored");
    else if (verdict->was_damaged)
        say(page, TEXT_PLAIN, "; a capture is damaged");
    else if (!passes && !causes)
        say(page, TEXT_PLAIN,
            "; --strict fails on what is minor, unstable or unconfirmed, and where the old server "
            "failed");
    g_string_append(page->out, ".\n");
}

void say_exploration(const Page *page) {
    size_t causes = say_discoveries(page);
    say_old_failures(page);
    if (page->is_verbose || page->verdict->strict)
        say_minor(page);
    if (page->is_verbose) {
        say_masks(page, "masked", page->verdict->masks);
        say_masks(page, "unchecked", page->verdict->unchecked);
    }
    say_coverage(page);
    say_extent(page);
    say_result(page, causes);
}
