// Whether one changed value is forgiven: as a secret, a clock reading, a host's own address, a
// volatile value or an id.
#include "analyse/compare/judge.h"

#include "core/message/placeholder.h"
#include "decode/values/randomness.h"
#include "model/endpoint/endpoint.h"

void judge_learn(Judge *judge, const Place *place, unsigned treatment, bool lasting) {
    if (place->kind == PLACE_WORD)
        noise_learn_word(judge->court->noise, place, treatment, lasting);
    else
        noise_learn(judge->court->noise, place, treatment, lasting);
}

// A signed token holds the second in which it was made, so whether two are equal is luck.
static bool is_signed(Span value) {
    size_t dot = span_until(value, 0, ".");
    return (span_starts_with(value, SPAN("eyJ")) || span_starts_with(value, SPAN(".eJ"))) &&
           dot < value.len && span_until(value, dot + 1, ".") < value.len;
}

static bool is_decimal(Span text) {
    text = span_from(text, span_at(text, 0) == '-');
    bool is_small = json_is_number(text) && span_find(text, SPAN("e-")) != SPAN_NOT_FOUND;
    return is_small ||
           (span_skip(text, 0, "0123456789.") == text.len && g_ascii_isdigit(span_at(text, 0)));
}

static Notation notation_of(const Judge *judge, Span text) {
    Reading reading = reading_of(text);
    // Any number of ten digits is a time of some sort.
    bool is_time =
        !notation_is_number(reading.notation) || reading_is_current(reading, &judge->moment);
    return is_time ? reading.notation : NOTATION_NONE;
}

// The format that `expected` has and `actual` has not; else NULL.
static const char *lost_format(const Judge *judge, Span expected, Span actual) {
    Notation notation = notation_of(judge, expected);
    if (notation)
        return reading_of(actual).notation == notation ? NULL : notation_name(notation);
    if (text_is_uuid(expected))
        return text_is_uuid(actual) ? NULL : "a UUID";
    return span_is_digits(expected) && !is_decimal(actual) ? "decimal digits" : NULL;
}

static Ruling changed_format(Judge *judge, const char *format) {
    return differs("format", arena_printf(judge->texts, "it may vary, but was %s", format));
}

typedef struct {
    const Place *place;
    Span expected;
    Span actual;
    unsigned treatment;
    bool is_secret;
} Changed;

// One pair of six-digit hex ids in 300 has no letter. Two longer ones have none by design.
static bool could_both_be_hex(Span expected, Span actual) {
    enum {
        SHORTEST = 4,
        LONGEST = 12
    };
    return expected.len == actual.len && actual.len >= SHORTEST && actual.len <= LONGEST &&
           span_is_digits(expected) && has_digit(actual) &&
           span_skip(actual, 0, "0123456789abcdefABCDEF") == actual.len;
}

static const char *check_format(Judge *judge, const Changed *value, unsigned *loosened) {
    enum {
        DIGITS_BY_DESIGN = 16 // fewer may be a random secret that has no letter by chance
    };
    bool formless = value->is_secret &&
                    (judge->court->from_corpus ||
                     (span_is_digits(value->expected) && value->expected.len < DIGITS_BY_DESIGN));
    if (formless || value->treatment & TREAT_ANY_FORMAT)
        return NULL;
    if (!judge->learning && !notation_of(judge, value->expected) &&
        could_both_be_hex(value->expected, value->actual))
        return NULL;
    const char *lost = lost_format(judge, value->expected, value->actual);
    if (!judge->learning || (!lost && !lost_format(judge, value->actual, value->expected)))
        return lost;
    judge_learn(judge, value->place, TREAT_VOLATILE | TREAT_ANY_FORMAT, lost != NULL);
    *loosened |= TREAT_ANY_FORMAT;
    return NULL;
}

// Cookies that merely happen to be equal, as a=1 and b=1, have one placeholder in a corpus.
// Names such as c1 and c2 do not part them either, since they mean the same.
static bool is_short_cookie(const Changed *value) {
    return value->place->kind == PLACE_DETAIL &&
           (is_placeholder(value->expected) || has_digit(value->place->key)) &&
           value->actual.len < SHORT_VALUE;
}

static Ruling judge_volatile(Judge *judge, const Changed *value) {
    const Place *place = value->place;
    if (judge->learning && !value->is_secret)
        judge_learn(judge, place, TREAT_VOLATILE, true);
    Ruling ruling = forgiven(value->is_secret ? "secret" : "volatile");
    const char *lost = check_format(judge, value, &ruling.loosened);
    if (lost)
        return changed_format(judge, lost);
    if (value->treatment & TREAT_ANY_ID || is_signed(value->actual) || is_short_cookie(value) ||
        !judge_is_id(judge, place, value->expected))
        return ruling;
    Span objection = judge_bind_volatile(judge, place, value->expected, value->actual);
    if (objection.ptr && !judge->learning)
        return differs("id", objection);
    if (objection.ptr) {
        judge_learn(judge, place, TREAT_VOLATILE | TREAT_ANY_ID, true);
        ruling.loosened |= TREAT_ANY_ID;
    }
    ruling.why = value->is_secret ? ruling.why : "id";
    return ruling;
}

static bool message_holds(const Message *message, Span value) {
    for (size_t i = 0; i < message->headers.count; i++) {
        if (message->headers.items[i].value.len &&
            span_find(message->headers.items[i].value, value) != SPAN_NOT_FOUND)
            return true;
    }
    return message->body.len && span_find(message->body, value) != SPAN_NOT_FOUND;
}

// Whether the reference gave the recording's secret, or one that the user supplied.
static bool is_repeated(const Judge *judge, Span secret) {
    const Court *court = judge->court;
    if (!judge->against_reference || is_signed(secret) ||
        g_hash_table_contains(court->fresh_secrets, &secret))
        return false;
    return g_hash_table_contains(court->supplied, &secret) ||
           (judge->recorded->response && message_holds(judge->recorded->response, secret));
}

static void note_secret(Judge *judge, Span actual) {
    Court *court = judge->court;
    redactor_add_secret(court->redactor, actual);
    if (judge->learning && !g_hash_table_contains(court->supplied, &actual))
        g_hash_table_add(court->fresh_secrets, span_dup(actual));
}

static bool names_port(const Place *place, Span text, Span port) {
    if (!port.len || !span_ends_with(text, port))
        return false;
    if (text.len > port.len)
        return text.ptr[text.len - port.len - 1] == ':';
    if (place->kind != PLACE_WORD)
        return span_ends_with_nocase(place_name(place), SPAN("port"));
    return place->key.ptr > place->text.ptr && place->key.ptr[-1] == ':';
}

static bool is_own_address(const Judge *judge, const Place *place, Span expected, Span actual) {
    Span port = judge->actual_port;
    return names_port(place, expected, judge->expected_port) && span_ends_with(actual, port) &&
           span_equal(span_slice(expected, 0, expected.len - judge->expected_port.len),
                      span_slice(actual, 0, actual.len - port.len));
}

static bool is_clock(const Judge *judge, Span expected, Span actual) {
    Reading left = reading_of(expected);
    if (!reading_is_current(left, &judge->moment))
        return false;
    Reading right = reading_of(actual);
    return left.notation == right.notation && readings_agree(left, right, &judge->moment);
}

static Ruling judge_unforgiven(Judge *judge, const Place *place, Span expected, Span actual) {
    Reading left = reading_of(expected);
    Reading right = reading_of(actual);
    if (!reading_is_current(left, &judge->moment))
        return judge_steady(judge, place, expected, actual);
    if (left.notation != right.notation)
        return changed_format(judge, notation_name(left.notation));
    return differs("value", arena_printf(judge->texts,
                                         "a clock reading: %+" G_GINT64_FORMAT
                                         " s from its exchange before, %+" G_GINT64_FORMAT " s now",
                                         left.seconds - judge->moment.expected,
                                         right.seconds - judge->moment.actual));
}

Ruling judge_change(Judge *judge, const Place *place, Span expected, Span actual, bool known_only) {
    Changed value = {place, expected, actual, 0, secrecy_holds(&judge->expected, place, expected)};
    bool by_clock = !value.is_secret && is_clock(judge, expected, actual);
    if (value.is_secret)
        note_secret(judge, actual);
    value.treatment = noise_treatment(judge->court->noise, place, ~(unsigned)TREAT_UNORDERED);
    if (value.treatment & TREAT_IGNORED)
        return forgiven("ignored");
    if (by_clock)
        return forgiven("clock");
    if (is_own_address(judge, place, expected, actual))
        return forgiven("address");
    bool is_fresh_secret = value.is_secret && actual.len && !is_repeated(judge, expected);
    bool may_learn = judge->learning && !known_only && !value.is_secret;
    if (is_fresh_secret || may_learn || value.treatment & TREAT_VOLATILE)
        return judge_volatile(judge, &value);
    const IdEntry *known = judge_known_id(judge, place, expected);
    if (known && span_equal(known->partner, actual))
        return forgiven(known->marked ? "id" : "renumbered");
    if (known_only || value.is_secret)
        return differs("value", value.is_secret && actual.len
                                    ? SPAN("the reference repeats this secret")
                                    : SPAN_ABSENT);
    return judge_unforgiven(judge, place, expected, actual);
}
