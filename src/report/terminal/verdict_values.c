// The two values of a difference, so that a person sees what differs.
#include "report/terminal/verdict_page.h"

#include "core/base/shorten.h"
#include "core/message/placeholder.h"

enum {
    LONGEST_SHOWN = 86, // with its label, a line of 100
    SHOWN_BEFORE = 30
};

void say_labelled(const Page *page, const char *label, Ink ink, Span value) {
    say(page, INK_FAINT, "    %-10s", label);
    style_append(page->out, page->colour, value.ptr ? ink : INK_FAINT,
                 value.ptr ? value : SPAN("(nothing)"));
    end_line(page);
}

static void say_cut(const Page *page, const char *label, Ink ink, Span value, size_t focus) {
    if (page->is_verbose || value.len <= LONGEST_SHOWN) {
        say_labelled(page, label, ink, value.ptr && !value.len ? SPAN("(empty)") : value);
        return;
    }
    g_auto(Arena) arena = {0};
    say_labelled(page, label, ink,
                 span_shorten(&arena, value, &focus, SHOWN_BEFORE, LONGEST_SHOWN));
}

// 0 at the end, and a byte's own value where it is not UTF-8.
static gunichar character_at(Span text, size_t at) {
    gunichar point =
        at < text.len ? g_utf8_get_char_validated(text.ptr + at, (gssize)(text.len - at)) : 0;
    return g_unichar_validate(point) ? point : (unsigned char)text.ptr[at];
}

static bool is_hard_to_see(gunichar point) {
    return point > 0x7e || point == ' ' || point == '\t';
}

static void append_character(GString *out, gunichar point) {
    if (!point || point == ' ')
        g_string_append(out, point ? "a space" : "its end");
    else if (point < 0x7f && g_ascii_isgraph((char)point))
        g_string_append_printf(out, "'%c'", (char)point);
    else
        g_string_append_printf(out, "U+%04X", point);
}

// Such as a no-break space, a Cyrillic a, an accent apart from its letter, or a space at the end.
static void say_what_differs(const Page *page, const Difference *difference) {
    const Span values[] = {difference->expected, difference->actual};
    if (span_equal(values[0], values[1])) {
        if (span_find(values[0], SPAN(HIDDEN)) != SPAN_NOT_FOUND)
            say_labelled(page, "", INK_YELLOW, SPAN("they differ inside a secret"));
        return;
    }
    gunichar points[2];
    for (int side = 0; side < 2; side++)
        points[side] =
            character_at(values[side], span_character_start(values[side], difference->focus[side]));
    bool is_alike = values[0].len < values[1].len + 8 && values[1].len < values[0].len + 8;
    if (points[0] == points[1] || !is_alike ||
        !(is_hard_to_see(points[0]) || is_hard_to_see(points[1])))
        return;
    g_autoptr(GString) text = g_string_new("first at ");
    append_character(text, points[0]);
    append_character(g_string_append(text, ", which became "), points[1]);
    say_labelled(page, "differs", INK_YELLOW, span_of_buffer(text));
}

void say_values(const Page *page, const Difference *difference) {
    say_cut(page, "expected", INK_GREEN, difference->expected, difference->focus[0]);
    say_cut(page, "actual", INK_RED, difference->actual, difference->focus[1]);
    if (difference->expected.len && difference->actual.len)
        say_what_differs(page, difference);
}
