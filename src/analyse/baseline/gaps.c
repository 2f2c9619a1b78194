#include "analyse/baseline/gaps.h"

#include "analyse/baseline/number.h"
#include "analyse/diff/text.h"
#include "core/base/words.h"
#include "core/message/placeholder.h"
#include "decode/document/word_context.h"
#include "decode/document/words.h"
#include "decode/values/randomness.h"
#include "decode/values/value_format.h"

enum {
    SHORTEST_UNKNOWN_ID = 3,
    MOST_PIECES = 64
};

#define SPAN_AT(array, i) g_array_index(array, Span, i)

bool string_is_made_of_words(const Location *location, Span text) {
    return location_has_context(location) || text_is_url(text) ||
           (location->in_head &&
            word_is_among(location->name, "Location Content-Location Link Refresh Content-Type "
                                          "Content-Disposition Content-Range WWW-Authenticate "
                                          "Content-Security-Policy "
                                          "Content-Security-Policy-Report-Only"));
}

// A small number may be a count or a roll of dice, whose neighbours agree by chance.
static bool could_be_fresh(Span sentence, Change change, const Bindings *ids) {
    Span word = change.expected;
    if (holds_placeholder(word) || holds_placeholder(change.actual))
        return true;
    if (!change.is_word || span_find_byte(sentence, ' ') == SPAN_NOT_FOUND)
        return false;
    if (looks_random(word) || time_at_start(word).notation)
        return true;
    if (!has_digit(word) || !has_digit(change.actual) || span_until(word, 0, ".:") < word.len)
        return false;
    return bindings_mention(ids, word) ||
           (word.ptr > sentence.ptr && (word.len >= SHORTEST_UNKNOWN_ID || word.ptr[-1] == '#' ||
                                        name_is_id(words_name_before(sentence, word))));
}

static bool has_anchor(Span text) {
    for (size_t i = 1; i < text.len; i++) {
        if (is_word_byte(text.ptr[i - 1]) && is_word_byte(text.ptr[i]))
            return true;
    }
    return false;
}

// Where the samples differ in shape, the marks between two changes agree by chance, as the slashes
// of base64 do. So does the space in a made-up name.
static void join_across_marks(Span text, GArray *gaps, const GArray *stretches) {
    guint count = gaps->len;
    bool was_stretch = false;
    for (guint i = 0, next = 0; i < count; i++) {
        Span gap = SPAN_AT(gaps, i);
        bool is_stretch = false;
        for (; next < stretches->len && span_holds(gap, SPAN_AT(stretches, next)); next++)
            is_stretch = true;
        Span before = SPAN_AT(gaps, i ? i - 1 : 0);
        Span between = i ? span_slice(text, (size_t)(span_end(before) - text.ptr),
                                      (size_t)(gap.ptr - text.ptr))
                         : SPAN("");
        bool are_words = span_equal(between, SPAN(" ")) && !has_digit(before) && !has_digit(gap);
        if (i && (are_words || ((is_stretch || was_stretch) && !has_anchor(between) &&
                                !holds_placeholder(before) && !holds_placeholder(gap))))
            g_array_append_val(gaps, between);
        was_stretch = is_stretch;
    }
    gaps_join(gaps);
}

static bool is_atom(Span text) {
    double number = 0;
    ValueFormat format = value_format_of(text);
    return holds_placeholder(text) || time_of(text).notation || number_read(text, &number, NULL) ||
           (format && format <= VALUE_FORMAT_CRYPT);
}

// A gap's texts, each cut into tokens.
typedef struct {
    GArray *tokens[MOST_SAMPLES]; // NULL where a sample has none
    size_t count;
} Pieces;

static bool is_shared_token(const Pieces *pieces, guint at, bool from_end) {
    Span first = SPAN_ABSENT;
    for (size_t s = 0; s < pieces->count; s++) {
        const GArray *tokens = pieces->tokens[s];
        if (!tokens)
            continue;
        if (at >= tokens->len)
            return false;
        Span token = SPAN_AT(tokens, from_end ? tokens->len - 1 - at : at);
        first = first.ptr ? first : token;
        if (!span_equal(first, token))
            return false;
    }
    return true;
}

// Base64 fakes structure, so pieces count only if the marks are the same, and a piece is constant
// or they all stand at the same offsets.
static bool has_structure(const Pieces *pieces) {
    const GArray *first = pieces->tokens[0];
    bool offsets_agree = true;
    bool has_constant = false;
    for (guint i = 0; i < first->len; i++) {
        Span token = SPAN_AT(first, i);
        bool is_shared = is_shared_token(pieces, i, false);
        has_constant |= is_shared && !words_separator(token);
        for (size_t s = 0; s < pieces->count; s++) {
            const GArray *own = pieces->tokens[s];
            if (own && (own->len != first->len || (!is_shared && words_separator(SPAN_AT(own, i)))))
                return false;
            offsets_agree &=
                !own || SPAN_AT(own, i).len == token.len || span_is_digits(SPAN_AT(own, i));
        }
    }
    return first->len <= MOST_PIECES && (offsets_agree || has_constant);
}

static void add_pieces(GArray *out, const Pieces *pieces, guint head, guint tail) {
    for (size_t s = 0; s < pieces->count; s++) {
        const GArray *own = pieces->tokens[s];
        Span piece =
            own ? span_between(SPAN_AT(own, head).ptr, span_end(SPAN_AT(own, own->len - 1 - tail)))
                : SPAN_ABSENT;
        g_array_append_val(out, piece);
    }
}

// "order-7f3a-9700" varies in 7f3a alone, and "cus_Zq7" after its prefix.
static void add_refined(GArray *out, const Samples *samples, Observed values) {
    Pieces pieces = {.count = values.count};
    guint fewest = G_MAXUINT;
    bool are_atoms = true;
    FOR_EACH_OBSERVED(value, values) {
        size_t s = (size_t)(value - values.items);
        pieces.tokens[s] = words_tokenise(*value, run_state(samples->runs[s]), true);
        fewest = holds_placeholder(*value) ? 0 : MIN(fewest, pieces.tokens[s]->len);
        are_atoms &= is_atom(*value);
    }
    g_assert(pieces.tokens[0]);
    guint count = pieces.tokens[0]->len;
    if (are_atoms || fewest < 2) {
        g_array_append_vals(out, values.items, (guint)values.count);
    } else if (has_structure(&pieces)) {
        for (guint i = 0; i < count; i++) {
            if (!is_shared_token(&pieces, i, false))
                add_pieces(out, &pieces, i, count - 1 - i);
        }
    } else {
        guint head = 0;
        guint tail = 0;
        while (head + 1 < fewest && is_shared_token(&pieces, head, false))
            head++;
        while (head + tail + 1 < fewest && is_shared_token(&pieces, tail, true))
            tail++;
        add_pieces(out, &pieces, head, tail);
    }
    for (size_t s = 0; s < values.count; s++)
        g_clear_pointer(&pieces.tokens[s], g_array_unref);
}

GArray *gaps_find(const Samples *samples, const Location *location, Observed texts,
                  const Bindings *ids) {
    Span text = texts.items[0];
    bool are_few = observed_count(texts) < ENOUGH_SAMPLES;
    bool may_be_whole = are_few && !string_is_made_of_words(location, text);
    g_autoptr(GPtrArray) changes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(Span));
    g_autoptr(GArray) stretches = g_array_new(FALSE, FALSE, sizeof(Span));
    for (size_t s = 0; s < texts.count; s++) {
        GArray *own = text_changes(
            (TextSide){text, run_state(samples->runs[0])},
            (TextSide){texts.items[s].ptr ? texts.items[s] : text, run_state(samples->runs[s])},
            false);
        g_ptr_array_add(changes, own);
        for (guint i = 0; i < own->len; i++) {
            Change change = g_array_index(own, Change, i);
            bool is_whole = may_be_whole && !could_be_fresh(text, change, ids);
            g_array_append_vals(gaps, is_whole ? &text : &change.expected, 1);
            g_array_append_vals(stretches, &change.expected, !change.is_word);
        }
    }
    gaps_join(gaps);
    gaps_join(stretches);
    join_across_marks(text, gaps, stretches);
    if (gaps->len && !text_has_word(text) && !location->line)
        SPAN_AT(g_array_set_size(gaps, 1), 0) = text;
    g_autofree Span *filled = g_new0(Span, gaps->len * texts.count + 1);
    FOR_EACH_OBSERVED(own, texts) {
        size_t s = (size_t)(own - texts.items);
        gaps_fill(text, *own, changes->pdata[s], gaps, filled + s * gaps->len);
    }
    GArray *out = g_array_new(FALSE, FALSE, sizeof(Span));
    for (guint i = 0; i < gaps->len; i++) {
        Span values[MOST_SAMPLES];
        for (size_t s = 0; s < texts.count; s++)
            values[s] = filled[s * gaps->len + i];
        if (are_few)
            g_array_append_vals(out, values, (guint)texts.count);
        else
            add_refined(out, samples, (Observed){values, texts.count});
    }
    return out;
}

size_t offset_without_numbers(Span text, size_t offset) {
    Span rest = span_slice(text, 0, offset);
    for (Span found; rest.len && (found = placeholder_find(rest)).ptr;
         rest = span_between(span_end(found), span_end(rest)))
        offset -= found.len - strlen(HIDDEN);
    return offset;
}

size_t offset_with_numbers(Span text, size_t offset) {
    for (Span found, rest = text; rest.len && (found = placeholder_find(rest)).ptr &&
                                  (size_t)(found.ptr - text.ptr) < offset;
         rest = span_between(span_end(found), span_end(rest)))
        offset += found.len - strlen(HIDDEN);
    return offset <= text.len ? offset : SIZE_MAX;
}
