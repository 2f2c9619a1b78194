#include "drive/check/value_pattern.h"

#include "analyse/diff/text.h"
#include "core/json/json.h"
#include "core/message/placeholder.h"
#include "decode/document/words.h"
#include "decode/time/notation.h"
#include "decode/values/randomness.h"
#include "decode/values/value_format.h"

#define WORD_ENDS " \"'<>,;&\\"

enum {
    MOST_TRIES = 1000000 // of one match, since each hole may end in many places
};

// From the narrowest.
typedef enum {
    HOLE_TIME,
    HOLE_NUMBER,
    HOLE_UUID,
    HOLE_WORD,
    HOLE_TEXT,
    HOLES
} Hole;

static const char *const HOLE_NAMES[] = {"{{time}}", "{{number}}", "{{uuid}}", "{{word}}",
                                         "{{text}}"};

static bool fits(Hole hole, Span text) {
    switch (hole) {
    case HOLE_TIME:
        return time_of(text).notation && time_of(text).notation != NOTATION_YEAR;
    case HOLE_NUMBER:
        return span_is_digits(text) || json_is_number(text);
    case HOLE_UUID:
        return value_fits_format(text, VALUE_FORMAT_UUID);
    case HOLE_WORD:
        return text.len && span_until(text, 0, WORD_ENDS) == text.len;
    default:
        return true;
    }
}

static bool is_near(Span word, int64_t now_us) {
    Time time = time_of(word);
    Period period;
    return fits(HOLE_TIME, word) &&
           (now_us == ANY_TIME || (time_period(&time, READING_UTC, now_us, &period) &&
                                   ABS(period.from_us - now_us) < 2 * G_TIME_SPAN_DAY));
}

// Of Span: the parts of the value that vary.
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
        if (is_near(word, variation.now_us) ||
            (variation.may_vary && (has_digit(word) || looks_random(word))))
            g_array_append_val(gaps, word);
    }
    gaps_join(gaps);
    return gaps;
}

Span value_pattern_make(Arena *arena, Span value, ValueVariation variation) {
    if (!value.len)
        return value;
    g_autoptr(GPtrArray) changes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GArray) gaps = find_gaps(value, variation, changes);
    if (variation.may_vary && !gaps->len && span_find(value, SPAN(HIDDEN)) == SPAN_NOT_FOUND)
        return span_of_string(HOLE_NAMES[HOLE_TEXT]);
    g_autofree Span *filled = g_new(Span, gaps->len * (variation.other_count + 1) + 1);
    for (size_t i = 0; i < variation.other_count; i++)
        gaps_fill(value, variation.others[i], changes->pdata[i], gaps, filled + i * gaps->len);
    GString *out = g_string_new(NULL);
    const char *copied = value.ptr;
    for (guint g = 0; g < gaps->len; g++) {
        Span gap = filled[variation.other_count * gaps->len + g] = g_array_index(gaps, Span, g);
        // Digits may be hex that has no letter this time.
        Hole hole = variation.may_vary && !is_near(gap, variation.now_us) ? HOLE_UUID : HOLE_TIME;
        for (size_t i = 0; i <= variation.other_count;) {
            bool is_fit = fits(hole, filled[i * gaps->len + g]);
            hole += !is_fit;
            i = is_fit ? i + 1 : 0;
        }
        span_append(out, span_between(copied, gap.ptr));
        g_string_append(out, HOLE_NAMES[hole]);
        copied = span_end(gap);
    }
    span_append(out, span_between(copied, span_end(value)));
    return arena_adopt(arena, out);
}

static Hole hole_at(Span pattern) {
    Hole hole = 0;
    while (hole < HOLES && !span_starts_with(pattern, span_of_string(HOLE_NAMES[hole])))
        hole++;
    return hole;
}

static bool matches(Span pattern, Span value, size_t *tries) {
    while (pattern.len && hole_at(pattern) == HOLES) {
        if (!value.len || pattern.ptr[0] != value.ptr[0])
            return false;
        pattern = span_from(pattern, 1);
        value = span_from(value, 1);
    }
    if (!pattern.len)
        return !value.len;
    Hole hole = hole_at(pattern);
    pattern = span_from(pattern, strlen(HOLE_NAMES[hole]));
    size_t longest = hole == HOLE_TEXT
                         ? value.len
                         : MAX(span_until(value, 0, WORD_ENDS), time_at_start(value).len);
    for (size_t len = 0; len <= longest && ++*tries < MOST_TRIES; len++) {
        if (fits(hole, span_slice(value, 0, len)) && matches(pattern, span_from(value, len), tries))
            return true;
    }
    return false;
}

// A page may well hold "{{text}}" itself.
bool value_pattern_matches(Span pattern, Span value) {
    return span_equal(pattern, value) || matches(pattern, value, &(size_t){0});
}
