// The parts of a verdict on a terminal. Private to its verdict_*.c.
#pragma once

#include "report/terminal/style.h"
#include "report/verdict_causes.h"

typedef struct {
    GString *out;
    bool colour;
    bool is_verbose;
    const Verdict *verdict;
} Page;

#define say(page, style, ...) style_printf((page)->out, (page)->colour, style, __VA_ARGS__)

static inline void end_line(const Page *page) {
    g_string_append_c(page->out, '\n');
}

// One entry for each cause among `differences`, which is one of the verdict's lists.
void say_causes(const Page *page, const GArray *differences);

void say_cause(const Page *page, const DifferenceCause *cause, bool has_remedies);

// The lag, and what was not played.
void say_shadow(const Page *page);

// Its place and kind, and then both values.
void say_difference(const Page *page, const Difference *difference);

// How much was checked.
void say_counts(const Page *page);

// All that follows the drift, in the verdict of `explore`.
void say_exploration(const Page *page);

// Both values, cut around where they differ, and what differs if that is hard to see.
void say_values(const Page *page, const Difference *difference);

// A line of an entry, such as "    expected  9700". `value` may be absent.
void say_labelled(const Page *page, const char *label, TextStyle style, Span value);

// Tables.
void say_minor(const Page *page);
void say_endpoints(const Page *page, const uint64_t *totals);
void say_masks(const Page *page, const char *title, const GArray *masks);
