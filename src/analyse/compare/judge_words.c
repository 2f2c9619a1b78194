// Two texts that differ are forgiven if each word in which they differ is.
#include "analyse/compare/judge.h"

#include "analyse/compare/words.h"
#include "core/message/placeholder.h"

typedef struct {
    Judge *judge;
    const Place *place;
    Span expected;
    Span actual;
    bool known_only;
    const char *settled_until; // in the expected text
} Wording;

static Place place_of_word(const Wording *wording, Span word, bool on_actual_side) {
    Place place = place_in(wording->place, PLACE_WORD, word, 0);
    bool is_line = wording->place->kind == PLACE_LINE;
    if (on_actual_side)
        place.text = is_line ? wording->judge->actual.transaction->response->body : wording->actual;
    else
        place.text = is_line ? wording->place->text : wording->expected;
    return place;
}

static bool holds_any(Span text, const char *bytes) {
    return span_until(text, 0, bytes) < text.len;
}

// A secret may hold punctuation, and then reaches past the word that differs.
static void widen_to_secret(Wording *wording, Change *change) {
    Judge *judge = wording->judge;
    if (is_placeholder(change->expected) || !change->expected.len)
        return;
    for (unsigned level = WIDENINGS; level-- > 0;) {
        Span wide = words_widen(wording->expected, change->expected, level);
        Span text = words_unescape(&judge->scratch, wide);
        if (wide.len > change->expected.len && redactor_knows(judge->court->redactor, text)) {
            *change = (Change){wide, words_widen(wording->actual, change->actual, level), true};
            wording->settled_until = wide.ptr + wide.len;
            return;
        }
    }
}

// Markup never varies, and one word does not become several.
static bool could_be_a_value(Change change, bool is_secret) {
    return change.expected.len && change.actual.len &&
           (change.is_word || is_secret ||
            (!holds_any(change.expected, "<>\n") && !holds_any(change.actual, "<>\n") &&
             (holds_any(change.expected, " \"") || !holds_any(change.actual, " \""))));
}

// Later the reference's text is the expected one, with its own words around the word.
static void learn_other_side(const Wording *wording, Change change, const Ruling *ruling) {
    Judge *judge = wording->judge;
    if (!judge->learning || wording->known_only || !ruling->why ||
        (strcmp(ruling->why, "volatile") != 0 && strcmp(ruling->why, "id") != 0))
        return;
    Place place = place_of_word(wording, change.actual, true);
    judge_learn(judge, &place, TREAT_VOLATILE | ruling->loosened, false);
}

static Ruling judge_word(Wording *wording, Change change) {
    Judge *judge = wording->judge;
    change_narrow_to_placeholder(&change);
    widen_to_secret(wording, &change);
    if (!is_placeholder(change.expected) &&
        !redactor_knows(judge->court->redactor, change.expected))
        change_drop_extension(&change);
    Place place = place_of_word(wording, change.expected, false);
    if (!could_be_a_value(change,
                          is_placeholder(change.expected) && !holds_any(change.actual, "<>\n")))
        return (Ruling){.kind = "value"};
    Ruling ruling =
        judge_change(judge, &place, words_unescape(&judge->scratch, change.expected),
                     words_unescape(&judge->scratch, change.actual), wording->known_only);
    learn_other_side(wording, change, &ruling);
    return ruling;
}

// Counters overlap, so the id that one host gave an item may be another item's on the other.
static Ruling judge_unchanged(const Wording *wording, const char *from, const char *to) {
    Judge *judge = wording->judge;
    Ruling result = {0};
    if (!judge->has_renamed || wording->known_only || to <= from)
        return result;
    for (Span rest = {from, (size_t)(to - from)}, word; (word = words_take(&rest)).len;) {
        if (!id_map_mentions(judge->forward, word) && !id_map_mentions(judge->backward, word))
            continue;
        Place place = place_of_word(wording, word, false);
        Ruling ruling = judge_same_word(judge, &place, word);
        result = result.kind ? result : ruling;
    }
    return result;
}

Ruling judge_same_words(Judge *judge, const Place *place, Span text) {
    Wording wording = {judge, place, text, text, false, text.ptr};
    return judge_unchanged(&wording, text.ptr, text.ptr + text.len);
}

Ruling judge_words(Judge *judge, const Place *place, Span expected, Span actual, bool known_only) {
    Wording wording = {judge, place, expected, actual, known_only, expected.ptr};
    g_autoptr(GArray) changes = words_changes(expected, actual);
    g_autoptr(GPtrArray) reasons = g_ptr_array_new();
    Ruling result = {0};
    for (guint i = 0; i < changes->len; i++) {
        Change change = g_array_index(changes, Change, i);
        if (change.expected.ptr < wording.settled_until)
            continue;
        Ruling before = judge_unchanged(&wording, wording.settled_until, change.expected.ptr);
        result = result.kind ? result : before;
        wording.settled_until = change.expected.ptr + change.expected.len;
        Ruling ruling = judge_word(&wording, change);
        if (ruling.why)
            g_ptr_array_add(reasons, (void *)ruling.why);
        else if (!result.kind)
            result = ruling;
    }
    if (!result.kind)
        result = judge_unchanged(&wording, wording.settled_until, expected.ptr + expected.len);
    for (guint i = 0; i < reasons->len && !(known_only && result.kind); i++)
        findings_mask(judge->findings, place, reasons->pdata[i]);
    return result;
}
