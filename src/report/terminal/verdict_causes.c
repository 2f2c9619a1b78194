// A verdict's entries: one for each cause.

#include "core/base/terminal.h"
#include "report/terminal/verdict_page.h"
#include "report/verdict_remedies.h"
#include "report/verdict_reports.h"

#include <inttypes.h>

enum {
    MOST_FULL_ENTRIES = 8, // and the rest get a line each
    MOST_ENTRIES = 50,
    MOST_PLACES = 3, // of one entry that are shown with their values
    MOST_NAMED = 5,  // of the others
    MOST_RULE_LINES = 5,
    LONGEST_REQUEST = 100
};

static void say_indexes(const Page *page, const StepList *steps) {
    for (size_t i = 0; i < MIN(steps->count, MOST_LISTED_STEPS); i++)
        say(page, TEXT_PLAIN, "%s%" PRIu64, i ? ", " : "", steps->first[i]);
    say(page, TEXT_PLAIN, "%s", steps->count > MOST_LISTED_STEPS ? ", ..." : "");
}

static void say_lines(const Page *page, const char *label, Span text) {
    for (Span line; span_split(&text, '\n', &line); label = "") {
        if (span_trim(line).len)
            say_labelled(page, label, TEXT_PLAIN, span_trim(line));
    }
}

static void say_request(const Page *page, uint64_t index) {
    Span request = verdict_find(page->verdict, index)->request;
    say(page, TEXT_BOLD, "%" PRIu64 "  ", index);
    style_append(page->out, page->colour, TEXT_BOLD,
                 span_slice(request, 0, MIN(request.len, LONGEST_REQUEST)));
    say(page, TEXT_BOLD, "%s", request.len > LONGEST_REQUEST ? "..." : "");
}

static void say_place(const Page *page, const Difference *difference) {
    g_autoptr(GString) place = g_string_new(NULL);
    verdict_append_place(place, difference->where, difference->at);
    style_append(page->out, page->colour, TEXT_CYAN, span_of_buffer(place));
}

void say_difference(const Page *page, const Difference *difference) {
    g_string_append(page->out, "  ");
    say_place(page, difference);
    say(page, TEXT_PLAIN, " %s", difference_kind_phrase(difference->kind));
    if (difference->note.len)
        style_append(g_string_append(page->out, ": "), page->colour, TEXT_PLAIN, difference->note);
    end_line(page);
    say_values(page, difference);
    say_lines(page, "sent", difference->sent);
    say_lines(page, "answered", difference->answered);
    if (difference->likely_cause.ptr) {
        say(page, TEXT_YELLOW, "  The likeliest cause is ");
        style_append(page->out, page->colour, TEXT_YELLOW, difference->likely_cause);
        g_string_append(page->out, ".\n");
    }
}

static void say_other_places(const Page *page, const char *label, const GPtrArray *places,
                             guint shown) {
    for (guint i = shown; i < MIN(places->len, shown + MOST_NAMED); i++) {
        if (i == shown)
            say(page, TEXT_PLAIN, "  %s ", label);
        else
            g_string_append(page->out, ", ");
        const Difference *difference = places->pdata[i];
        style_append(page->out, page->colour, TEXT_CYAN,
                     difference->at.len ? difference->at : difference->where);
    }
    if (places->len > shown + MOST_NAMED)
        say(page, TEXT_PLAIN, ", and %u more", places->len - shown - MOST_NAMED);
    if (places->len > shown)
        end_line(page);
}

static void say_blocked(const Page *page, const DifferenceCause *cause) {
    say(page, TEXT_YELLOW, "%" PRIu64 " later failure%s from it: ", cause->blocked.count,
        cause->blocked.count == 1 ? " follows" : "s follow");
    say_indexes(page, &cause->blocked);
}

static void say_remedies(const Page *page, const DifferenceCause *cause) {
    g_autoptr(GString) command = g_string_new(NULL);
    if (cause_append_rerun(command, page->verdict, cause))
        say_labelled(page, "rerun", TEXT_PLAIN, span_of_buffer(command));
    g_autoptr(GArray) lines = cause_rule_lines(cause);
    for (guint i = 0; i < lines->len && (page->is_verbose || i <= MOST_RULE_LINES); i++) {
        bool is_cut = !page->is_verbose && i == MOST_RULE_LINES && i + 1 < lines->len;
        say_labelled(page, i ? "" : "forgive", TEXT_FAINT,
                     is_cut ? SPAN("; --verbose has the rest") : g_array_index(lines, Span, i));
    }
}

// What else is wrong with an answer of another status mostly follows from that.
void say_cause(const Page *page, const DifferenceCause *cause, bool has_remedies) {
    const Difference *first = cause->places->pdata[0];
    guint most = page->is_verbose ? G_MAXUINT : difference_is_about_status(first) ? 1 : MOST_PLACES;
    guint shown = MIN(cause->places->len, most);
    say_request(page, first->index);
    end_line(page);
    for (guint i = 0; i < shown; i++)
        say_difference(page, cause->places->pdata[i]);
    say_other_places(page, "also", cause->places, shown);
    say_other_places(page, "the same at", cause->elsewhere, 0);
    if (cause->count > 1) {
        say(page, TEXT_YELLOW, "  %" PRIu64 " times", cause->count);
        say(page, TEXT_PLAIN, ", in %" PRIu64 " transaction%s: ", cause->steps.count,
            plural(cause->steps.count));
        say_indexes(page, &cause->steps);
        end_line(page);
    }
    if (cause->blocked.count) {
        g_string_append(page->out, "  ");
        say_blocked(page, cause);
        end_line(page);
    }
    if (has_remedies)
        say_remedies(page, cause);
    end_line(page);
}

static void say_in_one_line(const Page *page, const DifferenceCause *cause) {
    const Difference *first = cause->places->pdata[0];
    if (cause->is_unwritten) {
        say(page, TEXT_BOLD, "%" PRIu64 "  ", first->index);
        style_append(page->out, page->colour, TEXT_BOLD, first->operation);
        say(page, TEXT_YELLOW, " is not written yet");
        say(page, TEXT_PLAIN, " (%s)",
            status_name(verdict_find(page->verdict, first->index)->status).text);
    } else {
        say_request(page, first->index);
        g_string_append(page->out, ": ");
        say_place(page, first);
        say(page, TEXT_PLAIN, " %s", difference_kind_phrase(first->kind));
    }
    if (cause->steps.count > 1)
        say(page, TEXT_PLAIN, ", in %" PRIu64 " transactions", cause->steps.count);
    if (cause->blocked.count) {
        g_string_append(page->out, "; ");
        say_blocked(page, cause);
    }
    end_line(page);
}

void say_causes(const Page *page, const GArray *differences) {
    g_autoptr(GPtrArray) causes = verdict_causes(page->verdict, differences);
    guint count = page->is_verbose ? causes->len : MIN(causes->len, MOST_ENTRIES);
    bool needs_blank_line = false;
    for (guint i = 0, full = 0; i < count; i++) {
        const DifferenceCause *cause = causes->pdata[i];
        bool is_short = cause->is_unwritten || (full++ >= MOST_FULL_ENTRIES && !page->is_verbose);
        if (!is_short && needs_blank_line)
            end_line(page);
        if (is_short)
            say_in_one_line(page, cause);
        else
            say_cause(page, cause,
                      differences == page->verdict->differences ||
                          differences == page->verdict->unstable);
        needs_blank_line = is_short;
    }
    if (count < causes->len) {
        say(page, TEXT_PLAIN, "... and %u more, which --verbose and --json list.",
            causes->len - count);
        end_line(page);
    }
    if (needs_blank_line)
        end_line(page);
}
