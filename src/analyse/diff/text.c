#include "analyse/diff/text.h"

#include "analyse/diff/align.h"
#include "core/message/placeholder.h"
#include "decode/document/words.h"
#include "decode/time/notation.h"

enum {
    LONGEST_SHARED = 3 // bytes that two halves of one value may share by chance
};

#define SPAN_AT(array, i) g_array_index(array, Span, i)
#define CHANGE_AT(array, i) g_array_index(array, Change, i)

typedef struct {
    Span text;
    Span *items;
    uint32_t count;
} Tokens;

static bool is_word(Span token) {
    return is_word_byte(token.ptr[0]) || token.len > 1;
}

static Span stretch(Tokens tokens, uint32_t start, uint32_t end) {
    return span_between(start < tokens.count ? tokens.items[start].ptr : span_end(tokens.text),
                        end < tokens.count ? tokens.items[end].ptr : span_end(tokens.text));
}

static bool add_in_step(GArray *changes, Tokens expected, Tokens actual) {
    for (uint32_t i = 0; expected.count == actual.count && i < expected.count; i++) {
        Change change = {expected.items[i], actual.items[i], true};
        if (span_equal(change.expected, change.actual))
            continue;
        if (!is_word(change.expected) || !is_word(change.actual)) {
            g_array_set_size(changes, 0);
            return false;
        }
        g_array_append_val(changes, change);
    }
    return expected.count == actual.count;
}

// Two values of one kind may share a slash or a letter by chance. That does not part them.
static void add_change(GArray *changes, Change change) {
    Change *last = changes->len ? &CHANGE_AT(changes, changes->len - 1) : NULL;
    Span shared = last ? span_between(span_end(last->expected), change.expected.ptr) : SPAN_ABSENT;
    if (!last || (last->is_word && change.is_word) || shared.len > LONGEST_SHARED ||
        span_until(shared, 0, " \t\"'<>&?,;(){}[]") < shared.len) {
        g_array_append_val(changes, change);
        return;
    }
    *last = (Change){span_between(last->expected.ptr, span_end(change.expected)),
                     span_between(last->actual.ptr, span_end(change.actual)), false};
    if (span_ends_with(last->expected, SPAN("/")) && span_ends_with(last->actual, SPAN("/"))) {
        last->expected.len--;
        last->actual.len--;
    }
}

static Items items_of(Arena *arena, Tokens tokens) {
    Items items = {arena_new(arena, Item, tokens.count), tokens.count};
    uint64_t *traits = arena_new(arena, uint64_t, tokens.count);
    for (uint32_t i = 0; i < tokens.count; i++) {
        traits[i] = span_hash(tokens.items[i]);
        items.items[i] = (Item){&traits[i], 1};
    }
    return items;
}

static void add_aligned(GArray *changes, Tokens expected, Tokens actual) {
    g_auto(Arena) arena = {0};
    Alignment alignment =
        align(&arena, items_of(&arena, expected), items_of(&arena, actual), ALIGN_ALIKE_ONLY);
    for (uint32_t i = 0, from = 0, actual_from = 0; i <= expected.count; i++) {
        uint32_t partner = i < expected.count ? alignment.partners[i] : actual.count;
        if (partner == UNPAIRED)
            continue;
        bool one_each = i - from == 1 && partner - actual_from == 1;
        if (i > from || partner > actual_from)
            add_change(changes,
                       (Change){stretch(expected, from, i), stretch(actual, actual_from, partner),
                                one_each && is_word(expected.items[from]) &&
                                    is_word(actual.items[actual_from])});
        from = i + 1;
        actual_from = partner + 1;
    }
}

// Where the value for `gap` ends in `rest`, which goes on with `literal`. A time or a value of the
// same length may hold that literal too.
static size_t value_length(Span gap, Span literal, Span rest) {
    size_t least = time_at_start(gap).len ? time_at_start(rest).len : 0;
    if (!least && gap.len <= rest.len && span_find(gap, literal) != SPAN_NOT_FOUND &&
        span_starts_with(span_from(rest, gap.len), literal))
        return gap.len;
    size_t found = span_find(span_from(rest, least), literal);
    return found == SPAN_NOT_FOUND ? found : least + found;
}

// Adds a change for each gap, if `actual` is `expected` with other text in just those.
static bool add_matched(GArray *changes, Span expected, const GArray *gaps, Span actual) {
    guint start = changes->len;
    Span literal = span_between(expected.ptr, SPAN_AT(gaps, 0).ptr);
    bool fits = span_starts_with(actual, literal);
    for (guint i = 0; fits && i < gaps->len; i++) {
        Span gap = SPAN_AT(gaps, i);
        bool is_last = i + 1 == gaps->len;
        actual = span_from(actual, literal.len);
        literal =
            span_between(span_end(gap), is_last ? span_end(expected) : SPAN_AT(gaps, i + 1).ptr);
        size_t len = is_last ? actual.len - literal.len : value_length(gap, literal, actual);
        fits = is_last ? span_ends_with(actual, literal) : len != SPAN_NOT_FOUND;
        Change change = {gap, span_slice(actual, 0, fits ? len : 0), true};
        g_array_append_val(changes, change);
        actual = span_from(actual, change.actual.len);
    }
    if (!fits)
        g_array_set_size(changes, start);
    return fits;
}

// "key-__REDACTED_1__" against "key-7f3a" is the placeholder against 7f3a.
static bool add_by_placeholders(GArray *changes, Span expected, Span actual) {
    bool swaps = !holds_placeholder(expected);
    Span pattern = swaps ? actual : expected;
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(Span));
    for (Span found, rest = pattern; rest.len && (found = placeholder_find(rest)).ptr;
         rest = span_between(span_end(found), span_end(rest)))
        g_array_append_val(gaps, found);
    guint start = changes->len;
    if (!gaps->len || !add_matched(changes, pattern, gaps, swaps ? expected : actual))
        return false;
    for (guint i = start; swaps && i < changes->len; i++)
        CHANGE_AT(changes, i) =
            (Change){CHANGE_AT(changes, i).actual, CHANGE_AT(changes, i).expected, true};
    return true;
}

GArray *text_changes(TextSide expected, TextSide actual, bool finely) {
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(Change));
    if (span_equal(expected.text, actual.text) ||
        add_by_placeholders(changes, expected.text, actual.text))
        return changes;
    g_autoptr(GArray) left = words_tokenise(expected.text, expected.state, finely);
    g_autoptr(GArray) right = words_tokenise(actual.text, actual.state, finely);
    Tokens sides[] = {{expected.text, (Span *)left->data, left->len},
                      {actual.text, (Span *)right->data, right->len}};
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Change));
    if (!add_in_step(found, sides[0], sides[1]))
        add_aligned(found, sides[0], sides[1]);
    for (guint i = 0; i < found->len; i++) {
        if (!add_by_placeholders(changes, CHANGE_AT(found, i).expected, CHANGE_AT(found, i).actual))
            g_array_append_val(changes, CHANGE_AT(found, i));
    }
    return changes;
}

static int by_start(const void *a, const void *b) {
    return (((const Span *)a)->ptr > ((const Span *)b)->ptr) -
           (((const Span *)a)->ptr < ((const Span *)b)->ptr);
}

void gaps_join(GArray *gaps) {
    g_array_sort(gaps, by_start);
    guint kept = 0;
    for (guint i = 0; i < gaps->len; i++) {
        Span gap = SPAN_AT(gaps, i);
        Span *last = kept ? &SPAN_AT(gaps, kept - 1) : NULL;
        if (last && gap.ptr <= span_end(*last))
            *last = span_between(last->ptr, MAX(span_end(*last), span_end(gap)));
        else
            SPAN_AT(gaps, kept++) = gap;
    }
    g_array_set_size(gaps, kept);
}

void gaps_fill(Span expected, Span actual, const GArray *changes, const GArray *gaps,
               Span *values) {
    ptrdiff_t shift = 0;
    for (guint i = 0, next = 0; i < gaps->len; i++) {
        Span gap = SPAN_AT(gaps, i);
        const char *from = actual.ptr + (gap.ptr - expected.ptr + shift);
        for (; next < changes->len && span_holds(gap, CHANGE_AT(changes, next).expected); next++)
            shift += (ptrdiff_t)CHANGE_AT(changes, next).actual.len -
                     (ptrdiff_t)CHANGE_AT(changes, next).expected.len;
        values[i] = span_between(from, actual.ptr + (span_end(gap) - expected.ptr + shift));
    }
}

GArray *text_changes_around(TextSide expected, TextSide actual, const GArray *gaps, bool finely) {
    if (!gaps->len)
        return text_changes(expected, actual, finely);
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(Change));
    if (add_matched(changes, expected.text, gaps, actual.text))
        return changes;
    g_autoptr(GArray) found = text_changes(expected, actual, finely);
    g_autoptr(GArray) wider = g_array_copy((GArray *)gaps);
    for (guint i = 0; i < found->len; i++)
        g_array_append_val(wider, CHANGE_AT(found, i).expected);
    gaps_join(wider);
    g_autofree Span *values = g_new(Span, wider->len);
    gaps_fill(expected.text, actual.text, found, wider, values);
    for (guint i = 0; i < wider->len; i++) {
        Change change = {SPAN_AT(wider, i), values[i], true};
        g_array_append_val(changes, change);
    }
    return changes;
}
