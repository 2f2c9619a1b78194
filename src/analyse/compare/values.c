#include "analyse/compare/values.h"

#include "analyse/baseline/claims.h"
#include "analyse/diff/answer.h"
#include "analyse/diff/diff.h"
#include "core/base/words.h"
#include "core/message/placeholder.h"
#include "decode/document/word_context.h"
#include "decode/document/words.h"
#include "model/flow/scheme.h"

enum {
    FURTHEST_DAYS = 400, // of an expiry
    CACHED_DATE_S = 2    // servers keep their Date header for a while
};

static ValueCheck passes(const char *why) {
    return (ValueCheck){.why = why};
}

static ValueCheck differs(const char *kind, Span note) {
    return (ValueCheck){.kind = kind, .note = note};
}

static Arena *scratch(Comparison *comparison) {
    return &comparison->step.arena;
}

static IdPair id_pair(const Comparison *comparison, ValuePair pair) {
    return (IdPair){pair.location, comparison->path, pair.expected, pair.actual};
}

static bool is_id(const Comparison *comparison, ValuePair pair) {
    const CompareOptions *options = comparison->options;
    if (pair.invariant)
        return pair.invariant->is_id;
    bool is_one = pair_is_id(options->reference->recording, id_pair(comparison, pair));
    if (!is_one && options->took_for_no_id)
        options->took_for_no_id(pair.expected, options->context);
    return is_one;
}

static ValueCheck check_id(Comparison *comparison, ValuePair pair, bool varies) {
    Span earlier = SPAN_ABSENT;
    switch (id_map_bind(&comparison->ids, id_pair(comparison, pair), varies, &earlier)) {
    case ID_HAS_ANOTHER:
        return differs(
            "id", holds_placeholder(pair.expected) || (pair.invariant && pair.invariant->is_secret)
                      ? SPAN("this host gave another secret for it earlier")
                      : arena_printf(scratch(comparison), "this host called it %.*s earlier",
                                     (int)earlier.len, earlier.ptr));
    case ID_IS_TAKEN:
        return differs("id", SPAN("this host gave the same value for something else earlier"));
    default:
        return passes("id");
    }
}

static ValueCheck result_of_form_check(Comparison *comparison, const TextForm *form, Span actual,
                                       FormCheck check) {
    if (check != FORM_LOST)
        return check == FORM_KEPT
                   ? (ValueCheck){.why = "volatile", .is_unchecked = !form_is_known(form)}
                   : differs("value", check == FORM_BLANK ? SPAN("it may vary, but was never blank")
                                                          : SPAN("it may vary, but was one word"));
    Span was = form_describe(scratch(comparison), form, actual);
    return differs("format", arena_printf(scratch(comparison), "it may vary, but was %.*s",
                                          (int)was.len, was.ptr));
}

static ValueCheck check_form(Comparison *comparison, const TextForm *form, Span actual) {
    return result_of_form_check(comparison, form, actual, form_check(form, actual));
}

static FormCheck volatile_form(Comparison *comparison, ValuePair pair, TextForm *form) {
    VolatileValue value = {
        pair.expected, pair.location->kind == LOCATION_WORD, location_is_named_id(pair.location),
        clock_is_near(pair.expected, comparison->samples->runs[0], comparison->position)};
    return form_check_volatile(value, pair.actual, form);
}

bool value_keeps_form(Comparison *comparison, ValuePair pair) {
    return volatile_form(comparison, pair, &(TextForm){0}) == FORM_KEPT;
}

static ValueCheck check_volatile(Comparison *comparison, ValuePair pair, unsigned treatment) {
    TextForm form = {0};
    ValueCheck check = result_of_form_check(
        comparison, &form, pair.actual,
        treatment & TREAT_ANY_FORMAT ? FORM_KEPT : volatile_form(comparison, pair, &form));
    return check.kind || treatment & TREAT_ANY_ID || !is_id(comparison, pair)
               ? check
               : check_id(comparison, pair, true);
}

static ValueCheck check_known_secret(Comparison *comparison, Span secret, Span actual) {
    return span_equal(secret, actual) ||
                   span_equal(secret, words_unescape(scratch(comparison), actual))
               ? passes(NULL)
               : differs("value",
                         actual.len ? SPAN("this secret was always the same") : SPAN_ABSENT);
}

// With no run to go by, what the client chose must come back, and what the server made may be new.
static ValueCheck check_recorded_secret(Comparison *comparison, ValuePair pair) {
    const RecordedSecret *secret =
        recording_secret(comparison->options->reference->recording, pair.expected);
    if (secret && secret->is_chosen && secret->value.ptr && !location_is_in_cookie(pair.location))
        return check_known_secret(comparison, secret->value, pair.actual);
    ValueFormat format = !secret             ? VALUE_FORMAT_NONE
                         : secret->value.ptr ? value_format_of(secret->value)
                                             : value_format_named(secret->format);
    TextForm form = {.format = format <= VALUE_FORMAT_CRYPT ? format : VALUE_FORMAT_NONE,
                     .is_one_word =
                         pair.location->kind == LOCATION_WORD && secret && secret->value.ptr &&
                         span_until(secret->value, 0, " \t\r\n<>\"") == secret->value.len};
    unsigned treatment =
        comparison_treatment(comparison, pair.location, TREAT_ANY_ID | TREAT_ANY_FORMAT);
    ValueCheck check = result_of_form_check(
        comparison, &form, pair.actual,
        treatment & TREAT_ANY_FORMAT ? FORM_KEPT : form_check(&form, pair.actual));
    if (!check.kind && !(treatment & TREAT_ANY_ID) && is_id(comparison, pair))
        check = check_id(comparison, pair, true);
    return check;
}

static ValueCheck check_clock(Comparison *comparison, ValuePair pair) {
    const Invariant *invariant = pair.invariant;
    TextForm form = {.notation = invariant->clock.notation,
                     .parts = invariant->form.parts,
                     .may_be_blank = true};
    int64_t slack_s =
        MAX(comparison->options->reference->timeline->tolerance_s,
            word_is_among(location_header(pair.location), "Date") ? CACHED_DATE_S : 0);
    int64_t late_s = 0;
    if (form_check(&form, pair.actual) != FORM_KEPT)
        return result_of_form_check(comparison, &form, pair.actual, FORM_LOST);
    Time time = time_of(pair.actual);
    if (clock_holds(&invariant->clock, &time, comparison->run, comparison->position, slack_s,
                    &late_s) ||
        (form.notation == NOTATION_RELATIVE &&
         clock_explains(comparison->options->reference->timeline, true, pair.expected, pair.actual,
                        comparison->run, comparison->position)))
        return passes("clock");
    return differs("value", arena_printf(scratch(comparison),
                                         "a clock reading, about %" G_GINT64_FORMAT " s too %s",
                                         ABS(late_s), late_s < 0 ? "early" : "late"));
}

void value_remember(Comparison *comparison, const Invariant *invariant, Span key, Span actual) {
    if (!g_hash_table_size(comparison->options->baseline->origins))
        return;
    g_autoptr(GString) origin = g_string_new(NULL);
    invariant_append_origin(origin, invariant, comparison->position, key);
    if (g_hash_table_contains(comparison->options->baseline->origins,
                              &(Span){origin->str, origin->len}))
        g_hash_table_insert(comparison->origins, span_dup(span_of_buffer(origin)),
                            span_dup(actual));
}

ValueOrigin value_origin(const Comparison *comparison, const Invariant *invariant) {
    static const char *const parts[] = {"the same as", "the start of", "the end of"};
    Span place = invariant->origin;
    Span step;
    uint64_t number = 0;
    span_split(&place, ' ', &step);
    span_to_uint64(step, &number);
    return (ValueOrigin){parts[invariant->part], place,
                         comparison_index_of_step(comparison, number)};
}

static ValueCheck check_origin(Comparison *comparison, ValuePair pair) {
    const Invariant *invariant = pair.invariant;
    const Span *origin = g_hash_table_lookup(comparison->origins, &invariant->origin);
    if (!origin)
        return (ValueCheck){.why = "volatile",
                            .is_unchecked = true,
                            .must_wait = invariant->part && !pair.is_last_try};
    bool holds = invariant->part == SAME_WHOLE ? span_equal(*origin, pair.actual)
                 : pair.actual.len < MIN(SHORT_VALUE, origin->len) ? false
                 : invariant->part == SAME_START ? span_starts_with(*origin, pair.actual)
                                                 : span_ends_with(*origin, pair.actual);
    if (holds && invariant->part)
        return check_form(comparison, &invariant->form, pair.actual);
    if (holds)
        return passes(invariant->kind == INVARIANT_CLOCK ? "clock" : "volatile");
    ValueOrigin source = value_origin(comparison, invariant);
    return differs(
        invariant->kind == INVARIANT_CLOCK ? "value" : "id",
        arena_printf(scratch(comparison), "it was always %s %.*s in transaction %" G_GUINT64_FORMAT,
                     source.relation, (int)source.place.len, source.place.ptr, source.index));
}

static bool took_that_long(const Comparison *comparison, ValuePair pair) {
    Span name = location_name(pair.location);
    Span unit = SPAN_ABSENT;
    if (pair.location->kind == LOCATION_WORD) {
        Surroundings around = location_surroundings(pair.location);
        name = words_name_before(around.text, around.word);
        unit = words_take(&(Span){span_end(around.word),
                                  (size_t)(span_end(around.text) - span_end(around.word))});
    }
    bool is_fraction = span_starts_with(pair.expected, SPAN("0."));
    return (name_has_word(name, "took elapsed latency runtime dur") ||
            span_ends_with_nocase(name, SPAN("Response-Time")) ||
            (is_fraction && (span_ends_with_nocase(name, SPAN("time")) ||
                             word_is_among(unit, "s sec secs seconds")))) &&
           durations_fit(pair.expected,
                         comparison->samples->runs[0]->results[comparison->position].time,
                         pair.actual, comparison->run->results[comparison->position].time);
}

static ValueCheck check_number(Comparison *comparison, ValuePair pair, const NumberRange *range) {
    double number = 0;
    if (!number_read(pair.actual, &number, NULL))
        return comparison_has_few_samples(comparison) &&
                       form_could_be_hex(pair.expected, pair.actual)
                   ? passes("volatile")
                   : differs("format", SPAN("it may vary, but was a number"));
    if (number_is_within(range, number) || took_that_long(comparison, pair))
        return passes("volatile");
    return differs("value", arena_printf(scratch(comparison),
                                         "it may vary, as a %snumber from %.15g to %.15g",
                                         range->is_whole ? "whole " : "", range->low, range->high));
}

static ValueCheck check_invariant(Comparison *comparison, ValuePair pair);

// A file holds no claim's value, so a constant one is the recorded token's, if that is known. The
// note never quotes the claim, which is part of a secret.
static ValueCheck check_claim(Comparison *comparison, Invariant claim, const Node *own,
                              const Node *recorded) {
    if (!own)
        return differs("value", SPAN("is missing"));
    if ((own->kind == NODE_STRING) != claim.is_string)
        return differs("value", claim.is_string ? SPAN("was a string") : SPAN("was no string"));
    claim.is_id = false;
    if (claim.kind == INVARIANT_CONSTANT && !claim.value_count) {
        if (!recorded)
            return (ValueCheck){.is_unchecked = true};
        claim.values = (Span *)&recorded->text;
        claim.value_count = 1;
    }
    Location location = {LOCATION_MEMBER, .name = claim.claim};
    if (!check_invariant(comparison,
                         (ValuePair){&location, &claim, SPAN(""), own->text, .is_last_try = true})
             .kind)
        return passes(NULL);
    return differs("value",
                   claim.kind == INVARIANT_CLOCK
                       ? arena_printf(scratch(comparison), "was now plus %" G_GINT64_FORMAT " s",
                                      claim.clock.offset_s)
                       : SPAN("differs"));
}

static void note_claim(GString *note, Span name, Span fault) {
    span_append(g_string_append(note, note->len ? ", " : "the token's claim "), name);
    span_append(g_string_append_c(note, ' '), fault);
}

static ValueCheck check_claims(Comparison *comparison, ValuePair pair) {
    const Node *claims = jwt_claims(scratch(comparison), pair.actual);
    Span token = recording_token(comparison->options->reference->recording, pair.expected);
    const Node *recorded = token.ptr ? jwt_claims(scratch(comparison), token) : NULL;
    g_autoptr(GString) note = g_string_new(NULL);
    g_autoptr(GHashTable) known = span_table_new(NULL, NULL);
    bool is_unchecked = false;
    for (Invariant *claim = pair.invariant->claims; claim; claim = claim->next) {
        ValueCheck check = check_claim(comparison, *claim, node_member(claims, claim->claim),
                                       node_member(recorded, claim->claim));
        g_hash_table_add(known, &claim->claim);
        is_unchecked |= check.is_unchecked;
        if (check.kind)
            note_claim(note, claim->claim, check.note);
    }
    for (const Node *own = claims ? claims->first : NULL; own; own = own->next) {
        if (!g_hash_table_contains(known, &own->name))
            note_claim(note, own->name, SPAN("is new"));
    }
    return note->len ? differs("value", arena_copy(scratch(comparison), span_of_buffer(note)))
                     : (ValueCheck){.why = "volatile", .is_unchecked = is_unchecked};
}

static ValueCheck check_constant_secret(Comparison *comparison, ValuePair pair) {
    if (!holds_placeholder(pair.expected))
        return check_known_secret(comparison, pair.expected, pair.actual);
    const RecordedSecret *secret =
        recording_secret(comparison->options->reference->recording, pair.expected);
    if (secret && secret->value.ptr)
        return check_known_secret(comparison, secret->value, pair.actual);
    ValueCheck check =
        check_recorded_secret(comparison, (ValuePair){pair.location, NULL, pair.expected,
                                                      pair.actual, .is_tentative = false});
    check.is_unchecked = true;
    return check;
}

static ValueCheck check_kind(Comparison *comparison, ValuePair pair) {
    const Invariant *invariant = pair.invariant;
    Observed choices = {invariant->values, invariant->value_count};
    ValueCheck check;
    switch (invariant->kind) {
    case INVARIANT_CLOCK:
        check = check_clock(comparison, pair);
        if (!check.kind && invariant->origin.ptr && check_origin(comparison, pair).kind)
            return check_origin(comparison, pair);
        return check;
    case INVARIANT_ADDRESS:
        if (scheme_opposite(pair.expected).ptr)
            return run_has_scheme(comparison->run, pair.actual)
                       ? passes("address")
                       : differs("value", SPAN("it was the host's own scheme"));
        return run_has_port(comparison->run, pair.actual)
                   ? passes("address")
                   : differs("value", SPAN("it was the host's own port"));
    case INVARIANT_STATE:
        // A host that ofcap did not start has no STATE that it knows of.
        return !run_state(comparison->run).ptr ||
                       span_equal(pair.actual, run_state(comparison->run))
                   ? passes("address")
                   : differs("value", SPAN("it was the host's own STATE"));
    case INVARIANT_SAME_AS:
        return check_origin(comparison, pair);
    case INVARIANT_NUMBER:
        return check_number(comparison, pair, &invariant->range);
    case INVARIANT_CONSTANT:
        if (!invariant->claim.ptr)
            return check_constant_secret(comparison, pair);
        G_GNUC_FALLTHROUGH;
    case INVARIANT_ONE_OF:
        return observed_times(choices, pair.actual)
                   ? passes("volatile")
                   : differs("value", SPAN("it may vary, but no run of the old server gave this"));
    default:
        check = check_form(comparison, &invariant->form, pair.actual);
        return check.kind || !invariant->claims ? check : check_claims(comparison, pair);
    }
}

static ValueCheck check_invariant(Comparison *comparison, ValuePair pair) {
    ValueCheck check = check_kind(comparison, pair);
    if (check.kind || check.must_wait || pair.invariant->kind < INVARIANT_SAME_AS)
        return check;
    if (pair.invariant->is_id && !(shared_treatment(comparison->options->baseline->shared,
                                                    comparison->operation, pair.location) &
                                   TREAT_ANY_ID)) {
        ValueCheck as_id = check_id(comparison, pair, true);
        as_id.is_unchecked = check.is_unchecked && pair.invariant->claims;
        return as_id;
    }
    id_map_note(&comparison->ids, pair.expected, pair.actual);
    return check;
}

static bool is_own_scheme(const Comparison *comparison, ValuePair pair) {
    const Run *expected = comparison->samples->runs[0];
    if (expected->host.is_tls == comparison->run->host.is_tls)
        return false;
    // In https%3A%2F%2Fhost, the word goes on past the scheme.
    Span scheme = span_slice(pair.expected, 0, span_until(pair.expected, 0, "%"));
    Span own = span_slice(pair.actual, 0, span_until(pair.actual, 0, "%"));
    if (!run_has_scheme(expected, scheme) || !run_has_scheme(comparison->run, own) ||
        !span_equal(scheme_opposite(scheme), own) ||
        !span_equal(span_from(pair.expected, scheme.len), span_from(pair.actual, own.len)))
        return false;
    if (pair.location->kind != LOCATION_WORD)
        return name_ends_with_word(location_name(pair.location), "scheme protocol proto");
    Surroundings around = location_surroundings(pair.location);
    return run_is_named_after_scheme(
        expected, comparison->expected->request,
        span_between(around.word.ptr + scheme.len, span_end(around.text)));
}

// A URL's port with its colon, or nothing where the host's is the usual one.
static bool ends_own_authority(const Run *run, Span text) {
    return text.len ? text.ptr[0] == ':' && run_has_port(run, text)
                    : run_has_port(run, run->host.is_tls ? SPAN("443") : SPAN("80"));
}

static bool is_own_address(const Comparison *comparison, ValuePair pair) {
    if (is_own_scheme(comparison, pair) ||
        (pair.location->kind == LOCATION_WORD &&
         ends_own_authority(comparison->samples->runs[0], pair.expected) &&
         ends_own_authority(comparison->run, pair.actual)))
        return true;
    if (pair.actual.len && span_equal(pair.actual, run_state(comparison->run)))
        return true;
    if (!run_has_port(comparison->samples->runs[0], pair.expected) ||
        !run_has_port(comparison->run, pair.actual))
        return false;
    if (!span_is_digits(pair.expected))
        return span_starts_with(
            pair.actual,
            span_between(pair.expected.ptr,
                         (const char *)memrchr(pair.expected.ptr, ':', pair.expected.len) + 1));
    if (pair.location->kind != LOCATION_WORD)
        return span_ends_with_nocase(location_name(pair.location), SPAN("port"));
    Surroundings around = location_surroundings(pair.location);
    Span before = span_between(around.text.ptr, around.word.ptr);
    return span_ends_with(before, SPAN(":")) || span_ends_with_nocase(before, SPAN("%3A"));
}

// Whether an earlier id of this name was renumbered too, and the two have kept their order.
static bool continues_counter(Comparison *comparison, ValuePair pair) {
    Meaning meaning = location_meaning(pair.location, comparison->path);
    uint64_t numbers[2];
    if (!meaning.is_id || !span_to_uint64(pair.expected, &numbers[0]) ||
        !span_to_uint64(pair.actual, &numbers[1]))
        return false;
    uint32_t name = 0;
    for (size_t i = 0; i < meaning.count; i++)
        name += meaning.words[i];
    const uint64_t *first = g_hash_table_lookup(comparison->counters, GUINT_TO_POINTER(name));
    if (!first)
        g_hash_table_insert(comparison->counters, GUINT_TO_POINTER(name),
                            g_memdup2(numbers, sizeof numbers));
    return first && (numbers[0] > first[0]) == (numbers[1] > first[1]);
}

static bool may_be_renumbered(const Comparison *comparison, ValuePair pair) {
    const bool *steps = comparison->options->may_renumber;
    return steps && steps[comparison->position] && span_is_digits(pair.expected) &&
           span_is_digits(pair.actual);
}

// An id that the old server repeats and this host does not is one difference, where it is first
// seen.
static ValueCheck check_unexplained(Comparison *comparison, ValuePair pair) {
    if (clock_is_near(pair.expected, comparison->samples->runs[0], comparison->position)) {
        TextForm form = {.notation = time_of(pair.expected).notation, .may_be_blank = true};
        if (form_check(&form, pair.actual) != FORM_KEPT)
            return result_of_form_check(comparison, &form, pair.actual, FORM_LOST);
        return differs("value", SPAN("a clock reading, at another distance from its exchange"));
    }
    if (pair.is_tentative || !pair.actual.len || !is_id(comparison, pair))
        return differs("value", SPAN_ABSENT);
    ValueCheck check = check_id(comparison, pair, false);
    if (check.kind)
        return check;
    return may_be_renumbered(comparison, pair) || continues_counter(comparison, pair)
               ? passes("renumbered")
               : (ValueCheck){.kind = "value", .is_new_id = true};
}

// A time that was stored before this run is as much later as its step was played.
static bool is_delayed_clock(const Comparison *comparison, ValuePair pair) {
    const CompareOptions *options = comparison->options;
    if (!options->ids)
        return false;
    Time times[] = {time_of(pair.expected), time_of(pair.actual)};
    int64_t now_us = comparison->samples->runs[0]->results[comparison->position].time.to_us;
    int64_t slack_us = options->reference->timeline->tolerance_s * G_TIME_SPAN_SECOND;
    Period expected;
    Period actual;
    if (!times[0].notation || times[0].notation != times[1].notation ||
        times[0].resolution_us > G_TIME_SPAN_MINUTE ||
        !time_period(&times[0], READING_UTC, now_us, &expected) ||
        !time_period(&times[1], READING_UTC, now_us, &actual))
        return false;
    int64_t delay_us = actual.from_us - expected.from_us;
    return ABS(expected.from_us - now_us) < FURTHEST_DAYS * G_TIME_SPAN_DAY &&
           delay_us >= options->delays.from_us - slack_us &&
           delay_us <= options->delays.to_us + slack_us;
}

// The samples all had one value here.
static ValueCheck check_constant(Comparison *comparison, ValuePair pair) {
    bool are_few = comparison_has_few_samples(comparison);
    SharedPlaces *shared = comparison->options->baseline->shared;
    unsigned treatment =
        are_few ? shared_treatment(shared, comparison->operation, pair.location) : 0;
    if (span_equal(pair.expected, pair.actual))
        return treatment & TREAT_VOLATILE ? check_volatile(comparison, pair, treatment)
                                          : passes(NULL);
    if (is_placeholder(pair.expected))
        return check_recorded_secret(comparison, pair);
    if (clock_explains(comparison->options->reference->timeline, !are_few, pair.expected,
                       pair.actual, comparison->run, comparison->position)) {
        // It may be shown again when nothing says any more which step it was read at.
        if (are_few && !pair.location->in_head)
            id_map_note(&comparison->ids, pair.expected, pair.actual);
        return passes("clock");
    }
    if (is_delayed_clock(comparison, pair))
        return passes("clock");
    if (is_own_address(comparison, pair))
        return passes("address");
    if (treatment & TREAT_VOLATILE)
        return check_volatile(comparison, pair, treatment);
    double number = 0;
    const SharedPlace *place =
        !are_few && number_read(pair.expected, &number, NULL)
            ? shared_range(shared, comparison->operation, pair.location, false)
            : NULL;
    if (place && place->has_range && place->seen.low <= number && number <= place->seen.high)
        return check_number(comparison, pair, &place->range);
    // A duration is constant only where it is too short for its unit.
    if (!are_few && number <= 1 && took_that_long(comparison, pair))
        return passes("volatile");
    Diff diff = {.bindings = comparison->ids.forward, .path = comparison->path};
    const Variable *known = diff_known(&diff, pair.location, pair.expected);
    if (known && span_equal(known->own, pair.actual))
        return passes(known->varies ? "id" : "renumbered");
    return check_unexplained(comparison, pair);
}

static bool is_entity_tag(Span text) {
    text = span_from(text, span_starts_with(text, SPAN("W/")) ? strlen("W/") : 0);
    return text.len > strlen("\"\"") && text.ptr[0] == '"' && span_ends_with(text, SPAN("\""));
}

// A digest changes with the body's bytes, whose own differences are judged for what they are.
static bool follows_body(const Comparison *comparison, ValuePair pair) {
    const Message *expected = comparison->expected->response;
    const Message *actual = comparison->actual->response;
    return location_is_digest(pair.location) && !text_is_blank(pair.actual) &&
           (!is_entity_tag(pair.expected) || is_entity_tag(pair.actual)) &&
           !(pair.invariant && pair.invariant->kind == INVARIANT_SAME_AS) &&
           !(span_equal(expected->body, actual->body) &&
             span_equal(expected->encoded_body, actual->encoded_body));
}

// It is bound, since it may come again on a 304, without the body. One that the host has given in
// the place of another may be stuck, or its bodies may have been equal.
static ValueCheck pass_digest(Comparison *comparison, ValuePair pair) {
    IdCheck bound = id_map_bind(&comparison->ids, id_pair(comparison, pair), true, &(Span){0});
    return (ValueCheck){.why = "follows the body", .is_unchecked = bound == ID_IS_TAKEN};
}

ValueCheck value_check(Comparison *comparison, ValuePair pair) {
    bool is_same = span_equal(pair.expected, pair.actual);
    unsigned ruled =
        comparison_ruled(comparison, pair.location, is_same ? 0 : ~(unsigned)TREAT_UNORDERED);
    bool is_secret =
        holds_placeholder(pair.expected) || (pair.invariant && pair.invariant->is_secret);
    ValueCheck check;
    if (ruled & TREAT_IGNORED)
        return (ValueCheck){.why = "ignored", .is_unchecked = true};
    if (!is_same && !pair.invariant && follows_body(comparison, pair))
        return pass_digest(comparison, pair);
    if (ruled & TREAT_VOLATILE)
        check = check_volatile(comparison, pair, ruled);
    else
        check = (pair.invariant ? check_invariant : check_constant)(comparison, pair);
    if (check.kind && pair.invariant && follows_body(comparison, pair))
        return pass_digest(comparison, pair);
    check.is_secret = is_secret;
    check.why = is_secret && check.why && strcmp(check.why, "clock") != 0 ? "secret" : check.why;
    return check;
}
