#include "report/html/marked_text.h"

#include "core/message/placeholder.h"

typedef struct {
    Span text;
    const Mark *mark;
} MarkedSpan;

#define FOR_EACH_MARK(mark, pair)                                                                  \
    for (int own = 0; own < 2; own++)                                                              \
        for (const Mark *(mark) = (pair)->traced[own] ? (pair)->traced[own]->marks : NULL; (mark); \
             (mark) = (mark)->next)

static bool is_on_word(const Mark *mark) {
    return !mark->is_on_name && (mark->words[0].text.ptr || mark->words[1].text.ptr);
}

const Mark *node_pair_mark(const NodePair *pair, bool on_name) {
    const Mark *found = NULL;
    FOR_EACH_MARK(mark, pair) {
        if (!is_on_word(mark) && mark->is_on_name == on_name &&
            (!found || mark->kind > found->kind))
            found = mark;
    }
    return found;
}

// Escapes and secrets may have taken some of its equals, and then the last one is it.
static Span find_word(Span text, MarkedWord word) {
    Span found = SPAN_ABSENT;
    Span secret = holds_placeholder(word.text) ? SPAN_ABSENT : placeholder_find(text);
    uint32_t seen = 0;
    for (size_t at; seen <= word.before && (at = span_find(text, word.text)) != SPAN_NOT_FOUND;) {
        Span match = span_slice(text, at, at + word.text.len);
        while (secret.ptr && span_end(secret) <= match.ptr)
            secret = placeholder_find(span_between(span_end(secret), span_end(text)));
        if (!secret.ptr || span_end(match) <= secret.ptr) {
            found = match;
            seen++;
        }
        text = span_from(text, at + word.text.len);
    }
    return found;
}

static int by_start(const void *a, const void *b) {
    const MarkedSpan *left = a;
    const MarkedSpan *right = b;
    return (left->text.ptr > right->text.ptr) - (left->text.ptr < right->text.ptr)
               ?: (int)right->mark->kind - (int)left->mark->kind;
}

static int by_mark_number(const void *a, const void *b) {
    uint32_t left = ((const MarkedSpan *)a)->mark->number;
    uint32_t right = ((const MarkedSpan *)b)->mark->number;
    return (left > right) - (left < right);
}

// Words that became placeholders take those in order. One that is written with escapes cannot be
// found, and a difference in it marks all of the value.
static GArray *find_spans(Span value, int side, const NodePair *pair, GHashTable *hidden,
                          const Mark **whole) {
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(MarkedSpan));
    FOR_EACH_MARK(mark, pair) {
        if (is_on_word(mark) && mark->words[side].text.len)
            g_array_append_val(spans, ((MarkedSpan){find_word(value, mark->words[side]), mark}));
    }
    g_array_sort(spans, by_mark_number);
    Span rest = value;
    guint kept = 0;
    for (guint i = 0; i < spans->len; i++) {
        MarkedSpan span = g_array_index(spans, MarkedSpan, i);
        if (!span.text.ptr && holds_placeholder(value)) {
            g_hash_table_add(hidden, (void *)span.mark);
            span.text = rest.len ? placeholder_find(rest) : SPAN_ABSENT;
        }
        if (!span.text.ptr && span.mark->kind == MARK_DIFFERENT)
            *whole = span.mark;
        if (!span.text.ptr)
            continue;
        rest = span_between(span_end(span.text), span_end(value));
        g_array_index(spans, MarkedSpan, kept++) = span;
    }
    g_array_set_size(spans, kept);
    g_array_sort(spans, by_start);
    return spans;
}

void row_add_marked_text(PairedRows *rows, int side, unsigned depth, ShownText shown,
                         const NodePair *pair, GHashTable *hidden) {
    Span rest = shown.text;
    const Mark *whole = node_pair_mark(pair, false);
    if (whole && holds_placeholder(rest))
        g_hash_table_add(hidden, (void *)whole);
    g_autoptr(GArray) spans = find_spans(rest, side, pair, hidden, &whole);
    for (guint i = 0; i < spans->len; i++) {
        MarkedSpan span = g_array_index(spans, MarkedSpan, i);
        if (span.text.ptr < rest.ptr)
            continue;
        row_add_piece(rows, side, depth, span_between(rest.ptr, span.text.ptr), shown.style, whole);
        row_add_piece(rows, side, depth, span.text, shown.style, span.mark);
        rest = span_between(span_end(span.text), span_end(rest));
    }
    row_add_piece(rows, side, depth, rest, shown.style, whole);
}
