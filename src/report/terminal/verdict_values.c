// The two values of a difference, so that a person sees what differs.
#include "report/terminal/verdict_page.h"

#include "core/base/shorten.h"
#include "report/verdict_reports.h"

enum {
    LONGEST_SHOWN = 86, // with its label, a line of 100
    SHOWN_BEFORE = 30
};

void say_labelled(const Page *page, const char *label, TextStyle style, Span value) {
    say(page, TEXT_FAINT, "    %-10s", label);
    style_append(page->out, page->colour, value.ptr ? style : TEXT_FAINT,
                 value.ptr ? value : SPAN("(nothing)"));
    end_line(page);
}

static void say_cut(const Page *page, const char *label, TextStyle style, Span value,
                    size_t focus) {
    if (page->is_verbose || value.len <= LONGEST_SHOWN) {
        say_labelled(page, label, style, value.ptr && !value.len ? SPAN("(empty)") : value);
        return;
    }
    g_auto(Arena) arena = {0};
    say_labelled(page, label, style,
                 span_shorten(&arena, value, &focus, SHOWN_BEFORE, LONGEST_SHOWN));
}

void say_values(const Page *page, const Difference *difference) {
    say_cut(page, "expected", TEXT_GREEN, difference->expected, difference->focus[0]);
    say_cut(page, "actual", TEXT_RED, difference->actual, difference->focus[1]);
    g_autoptr(GString) hint = g_string_new(NULL);
    if (difference_append_hint(hint, difference))
        say_labelled(page, span_equal(difference->expected, difference->actual) ? "" : "differs",
                     TEXT_YELLOW, span_of_buffer(hint));
}
