// The judge's side of the pairing walk.
#include "analyse/compare/judge.h"

#include "analyse/compare/words.h"
#include "core/base/terminal.h"
#include "core/base/words.h"
#include "decode/values/randomness.h"
#include "model/endpoint/endpoint.h"

static Span without_line_break(Span line) {
    line.len -= span_ends_with(line, SPAN("\n"));
    line.len -= span_ends_with(line, SPAN("\r"));
    return line;
}

static void differ(Judge *judge, const Place *place, Ruling ruling, const JsonNode *expected,
                   const JsonNode *actual) {
    Difference difference = {.kind = ruling.kind,
                             .note = ruling.note,
                             .expected =
                                 secrecy_show(&judge->expected, judge->texts, place, expected),
                             .actual = secrecy_show(&judge->actual, judge->texts, place, actual)};
    // What stands where a secret stood is one, whatever it is called.
    if (expected && actual && place->parent &&
        secrecy_holds(&judge->expected, place, expected->text) && actual->text.len &&
        actual->kind >= JSON_KIND_NUMBER && place->kind != PLACE_DETAIL)
        difference.actual = SPAN(HIDDEN);
    if (place->kind == PLACE_LINE) {
        judge->lost_bytes += expected ? expected->text.len : 0;
        Span left = without_line_break(difference.expected);
        Span right = without_line_break(difference.actual);
        if (!expected || !actual || !span_equal(left, right)) {
            difference.expected = left;
            difference.actual = right;
        }
    }
    findings_differ(judge->findings, place, difference);
}

static bool is_digest(const Place *place) {
    return place->kind == PLACE_NAME && place->in_head &&
           word_is_among(place->key, "ETag Content-MD5 Digest Content-Digest Repr-Digest");
}

// A digest changes with the body's bytes, whose own differences are judged for what they are.
static bool follows_body(Judge *judge, const Place *place, Span expected, Span actual) {
    const Message *left = judge->expected.transaction->response;
    const Message *right = judge->actual.transaction->response;
    if (!is_digest(place) || (span_equal(left->body, right->body) &&
                              span_equal(left->encoded_body, right->encoded_body)))
        return false;
    // It may come again on a 304, without the body.
    judge_bind_volatile(judge, place, expected, actual);
    if (secrecy_holds(&judge->expected, place, expected))
        redactor_add_secret(judge->court->redactor, actual);
    if (judge->learning)
        judge_learn(judge, place, TREAT_VOLATILE | TREAT_ANY_ID, false);
    return true;
}

static bool has_several_words(Span text) {
    words_take(&text);
    return words_take(&text).len > 0;
}

// In these a nonce, a name or an id is one word among others that matter.
static bool is_made_of_words(const Place *place, Span expected, Span actual) {
    return (text_is_url(expected) && text_is_url(actual)) ||
           (place->kind == PLACE_NAME && place->in_head &&
            word_is_among(place->key, "Location Content-Location Link Refresh Content-Type "
                                      "Content-Disposition Content-Range WWW-Authenticate "
                                      "Content-Security-Policy "
                                      "Content-Security-Policy-Report-Only"));
}

// A small number may be a count or a roll of dice, whose neighbours agree by chance.
static bool could_be_fresh_id(const Judge *judge, Span sentence, Change change) {
    enum {
        SHORTEST_UNKNOWN_ID = 3
    };
    Span word = change.expected;
    if (looks_random(word))
        return true;
    if (!has_digit(word) || !has_digit(change.actual) || span_until(word, 0, ".:") < word.len)
        return false;
    if (id_map_mentions(judge->forward, word) || id_map_mentions(judge->returned, word))
        return true;
    return word.ptr > sentence.ptr && (word.len >= SHORTEST_UNKNOWN_ID || word.ptr[-1] == '#' ||
                                       name_is_id(words_name_before(sentence, word)));
}

// As in "order 7f3a9c21 costs 9700", where a fresh id must not mask the amount.
static bool is_sentence_with_fresh_words(const Judge *judge, Span expected, Span actual) {
    if (span_find_byte(expected, ' ') == SPAN_NOT_FOUND || reading_of(expected).notation)
        return false;
    g_autoptr(GArray) changes = words_changes(expected, actual);
    for (guint i = 0; i < changes->len; i++) {
        Change change = g_array_index(changes, Change, i);
        if (!change.is_word || !could_be_fresh_id(judge, expected, change))
            return false;
    }
    return true;
}

static Ruling judge_string(Judge *judge, const Place *place, Span expected, Span actual) {
    if (follows_body(judge, place, expected, actual))
        return forgiven("follows the body");
    Ruling whole = judge_change(judge, place, expected, actual, true);
    if (secrecy_holds(&judge->expected, place, expected))
        return whole;
    bool is_wordy = is_made_of_words(place, expected, actual) ||
                    (judge->learning && is_sentence_with_fresh_words(judge, expected, actual));
    bool is_unexplained = whole.kind && strcmp(whole.kind, "value") == 0;
    bool by_words = is_unexplained && (is_wordy || has_several_words(expected) ||
                                       span_until(expected, 0, "_") < expected.len);
    if (by_words) {
        Ruling ruling = judge_words(judge, place, expected, actual, !is_wordy);
        if (!ruling.kind || (is_wordy && !judge->learning))
            return ruling;
    }
    // A known id is learnt all the same: its place is one where the reference does not repeat.
    bool is_open = is_unexplained || (judge->learning && whole.why && strcmp(whole.why, "id") == 0);
    return is_open ? judge_change(judge, place, expected, actual, false) : whole;
}

static Ruling judge_line(Judge *judge, const Place *place, Span expected, Span actual) {
    if (noise_treatment(judge->court->noise, place, TREAT_IGNORED) & TREAT_IGNORED)
        return forgiven("ignored");
    return judge_words(judge, place, expected, actual, false);
}

static Ruling judge_scalars(Judge *judge, const Place *place, const JsonNode *expected,
                            const JsonNode *actual) {
    Span left = expected->text;
    Span right = actual->text;
    if (place->kind == PLACE_LINE)
        return judge_line(judge, place, left, right);
    if (place->by_shape)
        return judge_shape(judge, place, left, right);
    bool is_number = expected->kind == JSON_KIND_NUMBER && json_is_number(left);
    bool same = span_equal(left, right) ||
                (is_number && span_equal(number_canonical(&judge->scratch, left),
                                         number_canonical(&judge->scratch, right)));
    if (!same && expected->kind == JSON_KIND_STRING)
        return judge_string(judge, place, left, right);
    if (!same)
        return judge_change(judge, place, left, right, false);
    if (expected != actual && !span_equal(expected->raw, actual->raw))
        findings_minor(judge->findings, place, "spelling",
                       secrecy_show(&judge->expected, &judge->scratch, place, expected),
                       secrecy_show(&judge->actual, &judge->scratch, place, actual));
    if (judge->has_renamed && expected->kind == JSON_KIND_STRING &&
        is_made_of_words(place, left, right))
        return judge_same_words(judge, place, left);
    return expected->kind >= JSON_KIND_NUMBER ? judge_sameness(judge, place, left) : (Ruling){0};
}

static void on_values(void *context, const Place *place, const JsonNode *expected,
                      const JsonNode *actual) {
    Judge *judge = context;
    Ruling ruling = judge_scalars(judge, place, expected, actual);
    if (ruling.why)
        findings_mask(judge->findings, place, ruling.why);
    if (!ruling.kind)
        return;
    if (!secrecy_is_within(judge->court->redactor, actual->text))
        judge_note_replaced(judge, place, expected, actual);
    differ(judge, place, ruling, expected, actual);
}

static Span describe_bytes(Judge *judge, Span bytes, size_t offset) {
    if (offset >= bytes.len || secrecy_is_within(judge->court->redactor, bytes))
        return arena_printf(judge->texts, "%zu byte%s", bytes.len, plural(bytes.len));
    return arena_printf(judge->texts, "0x%02x, in %zu byte%s", (unsigned char)bytes.ptr[offset],
                        bytes.len, plural(bytes.len));
}

// The flag that forgives a mismatch, besides TREAT_IGNORED.
static unsigned waiver_of(const Place *place, Mismatch mismatch, const JsonNode *expected,
                          const JsonNode *actual) {
    if (place->by_shape && (!expected || !actual || expected->kind == JSON_KIND_NULL ||
                            actual->kind == JSON_KIND_NULL))
        return TREAT_OPTIONAL;
    return mismatch == MISMATCH_ORDER   ? TREAT_UNORDERED
           : mismatch == MISMATCH_BYTES ? TREAT_ANY_BYTES
                                        : 0;
}

// A host that compresses says that its answers vary by Accept-Encoding.
static bool is_about_compression(const Place *place, const JsonNode *node) {
    return place->kind == PLACE_NAME && place->in_head &&
           span_equal_nocase(place->key, SPAN("Vary")) &&
           span_equal_nocase(node->text, SPAN("Accept-Encoding"));
}

static void on_mismatch(void *context, const Place *place, Mismatch mismatch,
                        const JsonNode *expected, const JsonNode *actual) {
    static const char *const kinds[] = {
        [MISMATCH_REMOVED] = "removed", [MISMATCH_ADDED] = "added",  [MISMATCH_TYPE] = "type",
        [MISMATCH_ORDER] = "order",     [MISMATCH_STATUS] = "value", [MISMATCH_CONTENT] = "type",
        [MISMATCH_BYTES] = "value",     [MISMATCH_CUT] = "cut"};
    Judge *judge = context;
    unsigned waiver = waiver_of(place, mismatch, expected, actual);
    if (waiver && judge->learning)
        judge_learn(judge, place, waiver, true);
    unsigned treatment = noise_treatment(judge->court->noise, place, TREAT_IGNORED | waiver);
    if (treatment & (TREAT_IGNORED | waiver) && mismatch != MISMATCH_CUT) {
        findings_mask(judge->findings, place,
                      treatment & TREAT_IGNORED    ? "ignored"
                      : mismatch == MISMATCH_ORDER ? "unordered"
                                                   : "volatile");
    } else if (is_about_compression(place, expected ?: actual)) {
        findings_minor(judge->findings, place, "compression",
                       expected ? expected->text : SPAN_ABSENT,
                       actual ? actual->text : SPAN_ABSENT);
    } else if (mismatch == MISMATCH_BYTES) {
        findings_differ(
            judge->findings, place,
            (Difference){.kind = kinds[mismatch],
                         .expected = describe_bytes(judge, expected->text, place->position),
                         .actual = describe_bytes(judge, actual->text, place->position)});
    } else {
        if (mismatch <= MISMATCH_TYPE)
            judge_note_replaced(judge, place, expected, actual);
        else if (mismatch == MISMATCH_STATUS || mismatch == MISMATCH_CONTENT)
            judge_note_unpaired_answer(judge);
        if (!place->in_head && place->parent && !place->parent->parent)
            judge->reshaping |= 1U << mismatch;
        differ(judge, place, differs(kinds[mismatch], SPAN_ABSENT), expected, actual);
    }
}

static Standing on_standing(void *context, const Place *place, Span *text) {
    Judge *judge = context;
    const IdEntry *known = judge_known_id(judge, place, *text);
    if (known) {
        *text = known->partner;
        return STANDING_KNOWN;
    }
    bool is_noise =
        reading_is_current(reading_of(*text), &judge->moment) ||
        noise_treatment(judge->court->noise, place, 0) & (TREAT_VOLATILE | TREAT_IGNORED);
    return is_noise ? STANDING_NOISE : STANDING_PLAIN;
}

static bool on_varies(void *context, const Place *place, bool lengths_differ) {
    Judge *judge = context;
    if (judge->learning && lengths_differ)
        judge_learn(judge, place, TREAT_ANY_LENGTH, true);
    bool varies = noise_treatment(judge->court->noise, place, TREAT_ANY_LENGTH) & TREAT_ANY_LENGTH;
    judge->has_shapes |= varies;
    if (varies)
        findings_mask(judge->findings, place, "length varies");
    return varies;
}

static bool on_unordered(void *context, const Place *place) {
    return noise_treatment(((Judge *)context)->court->noise, place, 0) & TREAT_UNORDERED;
}

static void on_spelling(void *context, const Place *place, const char *kind, Span expected,
                        Span actual) {
    Judge *judge = context;
    if (!(noise_treatment(judge->court->noise, place, TREAT_IGNORED) & TREAT_IGNORED))
        findings_minor(judge->findings, place, kind, expected, actual);
}

static void on_unknown(void *context, const Place *place, const char *why) {
    findings_mask(((Judge *)context)->findings, place, why);
}

static void on_same_line(void *context, const Place *place, Span line) {
    Judge *judge = context;
    JsonNode node = tree_leaf(SPAN_ABSENT, line);
    Ruling ruling = judge_same_words(judge, place, line);
    if (ruling.kind)
        differ(judge, place, ruling, &node, &node);
}

const PairingVisitor judge_visitor = {on_values,    on_mismatch, on_standing, on_varies,
                                      on_unordered, on_spelling, on_unknown,  on_same_line};
