#include "drive/check/value_pattern.h"

#include "analyse/baseline/number.h"
#include "analyse/diff/text.h"
#include "core/base/words.h"
#include "core/message/placeholder.h"
#include "decode/document/words.h"
#include "decode/values/randomness.h"
#include "decode/values/value_format.h"

#include <math.h>

#define WORD_ENDS " \"'<>,;&\\"

enum {
    NEAR_DAYS = 2,
    MARGIN = 100,        // of a number, as in a baseline
    LONGEST_HOLE = 48,   // between its braces
    MOST_TRIES = 1000000 // of one match, since each hole may end in many places
};

Span value_without_host(Arena *arena, Span value, const HostFacts *host) {
    if (!value.len)
        return value;
    g_autoptr(GString) text = g_string_new_len(value.ptr, (gssize)value.len);
    if (host->state[0])
        g_string_replace(text, host->state, "{{state}}", 0);
    GString *out = g_string_new(NULL);
    for (Span rest = span_of_buffer(text); rest.len;) {
        Span digits = span_slice(rest, 0, span_skip(rest, 0, G_CSET_DIGITS));
        uint64_t port = 0;
        bool is_own = (span_ends_with(span_of_buffer(out), SPAN(":")) ||
                       span_ends_with_nocase(span_of_buffer(out), SPAN("%3A"))) &&
                      span_to_uint64(digits, &port) && port >= 1024 &&
                      (port == host->ports[0] || port == host->ports[1]);
        digits.len = MAX(digits.len, 1);
        span_append(out, is_own ? SPAN("{{port}}") : digits);
        rest = span_from(rest, digits.len);
    }
    return arena_adopt(arena, out);
}

// How far ahead of `now_us` a time is. False if it is none.
static bool days_ahead(Span text, int64_t now_us, double *days) {
    Time time = time_of(text);
    Period period;
    if (!time.notation || time.notation == NOTATION_YEAR ||
        !time_period(&time, READING_UTC, now_us, &period))
        return false;
    *days = (double)(period.from_us - now_us) / (double)G_TIME_SPAN_DAY;
    return true;
}

// "now", "now+30d", "0..1000", "uuid" and so on. A text that is no hole fits nothing.
static bool fits(Span hole, Span text) {
    double bounds[2] = {0, 0};
    double number = 0;
    size_t dots = span_find(hole, SPAN(".."));
    if (dots != SPAN_NOT_FOUND)
        return number_read(span_slice(hole, 0, dots), &bounds[0], NULL) &&
               number_read(span_from(hole, dots + 2), &bounds[1], NULL) &&
               number_read(text, &number, NULL) && bounds[0] <= number && number <= bounds[1];
    if (span_starts_with(hole, SPAN("now"))) {
        g_autofree char *offset = g_strndup(hole.ptr + strlen("now"), hole.len - strlen("now"));
        return days_ahead(text, g_get_real_time(), &number) &&
               fabs(number - g_ascii_strtod(offset, NULL)) < NEAR_DAYS;
    }
    return span_equal(hole, SPAN("time"))   ? days_ahead(text, g_get_real_time(), &number)
           : span_equal(hole, SPAN("uuid")) ? value_fits_format(text, VALUE_FORMAT_UUID)
           : span_equal(hole, SPAN("word")) ? text.len && span_until(text, 0, WORD_ENDS) == text.len
                                            : span_equal(hole, SPAN("text"));
}

static bool is_clock(Span word, int64_t now_us) {
    double days = 0;
    return days_ahead(word, now_us, &days) && (now_us == ANY_TIME || fabs(days) < NEAR_DAYS);
}

// Of Span: the parts of the value that vary. `changes` takes those of each other run.
static GArray *find_gaps(Span value, ValueVariation variation, GPtrArray *changes) {
    GArray *gaps = g_array_new(FALSE, FALSE, sizeof(Span));
    for (size_t i = 0; i < variation.other_count; i++) {
        GArray *own =
            text_changes((TextSide){.text = value}, (TextSide){.text = variation.others[i]}, false);
        g_ptr_array_add(changes, own);
        for (guint k = 0; k < own->len; k++)
            g_array_append_val(gaps, g_array_index(own, Change, k).expected);
    }
    g_autoptr(GArray) words = words_tokenise(value, SPAN_ABSENT, false);
    for (guint i = 0; i < words->len; i++) {
        Span word = g_array_index(words, Span, i);
        if (is_clock(word, variation.now_us) ||
            (variation.may_vary && (has_digit(word) || looks_random(word))))
            g_array_append_val(gaps, word);
    }
    for (Span rest = variation.words, word; rest.len && span_split(&rest, '\n', &word);) {
        for (size_t at = 0, found;
             word.len && !span_equal(word, SPAN(HIDDEN)) &&
             (found = span_find(span_from(value, at), word)) != SPAN_NOT_FOUND;
             at += word.len) {
            at += found;
            Span gap = span_slice(value, at, at + word.len);
            if (!is_word_byte(span_at(value, at - 1)) &&
                !is_word_byte(span_at(value, at + word.len)))
                g_array_append_val(gaps, gap);
        }
    }
    gaps_join(gaps);
    return gaps;
}

// From 0 to a round number far beyond the samples, on the sides where they are.
static Span range_of(Arena *arena, const Span *samples, size_t count) {
    double bounds[2] = {0, 0};
    for (size_t i = 0; i < count; i++) {
        double number = 0;
        if (number_read(samples[i], &number, NULL))
            bounds[number >= 0] =
                MAX(bounds[number >= 0], pow(10, floor(log10(MAX(fabs(number), 1) * MARGIN))));
    }
    return arena_printf(arena, "%s%.0f..%.0f", bounds[0] > 0 ? "-" : "", bounds[0], bounds[1]);
}

// The narrowest that takes every sample. One sample of the old server's shows no range.
static Span hole_for(Arena *arena, const Span *samples, size_t count, int64_t now_us) {
    double days = 0;
    bool is_new = now_us != ANY_TIME;
    bool is_time = days_ahead(samples[0], now_us, &days);
    const Span holes[] = {!is_time || !is_new ? SPAN("")
                          : fabs(days) < 1    ? SPAN("now")
                                              : arena_printf(arena, "now%+.0fd", days),
                          is_time && !is_new ? SPAN("time") : SPAN(""),
                          is_new ? range_of(arena, samples, count) : SPAN(""), SPAN("uuid"),
                          SPAN("word")};
    for (size_t h = 0; h < G_N_ELEMENTS(holes); h++) {
        size_t fitting = 0;
        while (fitting < count && holes[h].len <= LONGEST_HOLE && fits(holes[h], samples[fitting]))
            fitting++;
        if (fitting == count)
            return holes[h];
    }
    return SPAN("text");
}

Span value_pattern_make(Arena *arena, Span value, ValueVariation variation) {
    if (!value.len)
        return value;
    g_autoptr(GPtrArray) changes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GArray) gaps = find_gaps(value, variation, changes);
    if (variation.may_vary && !gaps->len && span_find(value, SPAN(HIDDEN)) == SPAN_NOT_FOUND)
        return SPAN("{{text}}");
    Span *filled = arena_new(arena, Span, gaps->len * variation.other_count);
    for (size_t i = 0; i < variation.other_count; i++)
        gaps_fill(value, variation.others[i], changes->pdata[i], gaps, filled + i * gaps->len);
    Span *samples = arena_new(arena, Span, variation.other_count + 1);
    GString *out = g_string_new(NULL);
    const char *copied = value.ptr;
    for (guint g = 0; g < gaps->len; g++) {
        samples[0] = g_array_index(gaps, Span, g);
        for (size_t i = 0; i < variation.other_count; i++)
            samples[i + 1] = filled[i * gaps->len + g];
        span_append(out, span_between(copied, samples[0].ptr));
        span_append(g_string_append(out, "{{"),
                    hole_for(arena, samples, variation.other_count + 1, variation.now_us));
        g_string_append(out, "}}");
        copied = span_end(samples[0]);
    }
    span_append(out, span_between(copied, span_end(value)));
    return arena_adopt(arena, out);
}

// What stands between the braces that `pattern` begins with, if that is a hole.
static Span hole_at(Span pattern) {
    if (!span_starts_with(pattern, SPAN("{{")) || span_at(pattern, 2) == '{')
        return SPAN_ABSENT;
    Span hole = span_slice(pattern, 2, span_until(pattern, 2, "}"));
    bool is_hole = span_starts_with(span_from(pattern, 2 + hole.len), SPAN("}}")) &&
                   !word_is_among(hole, "port state");
    return is_hole ? hole : SPAN_ABSENT;
}

static bool matches(Span pattern, Span value, size_t *tries) {
    while (pattern.len && !hole_at(pattern).ptr) {
        if (!value.len || pattern.ptr[0] != value.ptr[0])
            return false;
        pattern = span_from(pattern, 1);
        value = span_from(value, 1);
    }
    if (!pattern.len)
        return !value.len;
    Span hole = hole_at(pattern);
    pattern = span_from(pattern, hole.len + strlen("{{}}"));
    size_t word = span_until(value, 0, WORD_ENDS);
    size_t time = time_at_start(value).len;
    size_t longest = span_equal(hole, SPAN("text")) ? value.len : MAX(word, time);
    for (size_t len = 0; len <= longest && ++*tries < MOST_TRIES; len++) {
        if (fits(hole, span_slice(value, 0, len)) && matches(pattern, span_from(value, len), tries))
            return true;
    }
    return false;
}

bool value_pattern_matches(Span pattern, Span value) {
    return matches(pattern, value.ptr ? value : SPAN(""), &(size_t){0});
}
