#include "analyse/compare/scalars.h"

#include "analyse/baseline/gaps.h"
#include "analyse/compare/explain.h"
#include "analyse/compare/values.h"
#include "analyse/diff/diff.h"
#include "analyse/diff/query.h"
#include "analyse/diff/text.h"
#include "core/message/placeholder.h"
#include "decode/document/head.h"
#include "decode/document/words.h"

// A scalar of both sides, and the value of it at hand.
typedef struct {
    const Location *location;
    const Node *expected;
    const Node *actual;
    ValuePair pair;
    bool has_other_failures; // among the words of its string
} ScalarPair;

typedef struct {
    ScalarPair scalars;
    ValueCheck check;
} CheckedValue;

// A constant that is equal gets no mark.
static void begin_mark(Comparison *comparison, const ScalarPair *scalars, ValueCheck check) {
    ValuePair pair = scalars->pair;
    if (!comparison->trace || !(pair.invariant || check.kind || check.why || check.is_unchecked))
        return;
    Mark *mark = trace_begin_value(comparison->trace, scalars->location,
                                   pair.location == scalars->location ? NULL : pair.location,
                                   scalars->actual, pair.actual);
    mark->label = check.why;
    mark->is_secret = check.is_secret || (scalars->location->kind != LOCATION_KEY &&
                                          node_is_cookie_value(scalars->expected));
    explain_value(comparison, mark, scalars->location, pair);
}

// As in /items/0/id.
static bool is_id_of_item(const Location *location) {
    return location->kind == LOCATION_MEMBER && location->parent->kind == LOCATION_ITEM &&
           span_equal_nocase(location->name, SPAN("id"));
}

// `volatile` holds an id to mapping one to one, so it forgives only one that does. It then forgives
// the places that show that id again too, which `ignore` does not.
static void report_value(Comparison *comparison, const ScalarPair *scalars, ValueCheck check) {
    ValuePair pair = scalars->pair;
    bool may_vary = strcmp(check.kind, "value") == 0 && value_keeps_form(comparison, pair) &&
                    (check.is_new_id || !location_is_named_id(pair.location)) &&
                    !scalars->has_other_failures;
    comparison_report(
        comparison, scalars->location,
        (Mismatch){check.kind, scalars->expected, scalars->actual, NULL,
                   pair.location == scalars->location ? NULL : pair.location, pair.actual,
                   check.note, check.is_secret, .is_forgiven_as_volatile = may_vary,
                   .is_ruled_at_any_position =
                       check.is_new_id && may_vary && is_id_of_item(pair.location),
                   .is_ruled_whole = scalars->has_other_failures && !scalars->location->line});
}

static void note(Comparison *comparison, const ScalarPair *scalars, ValueCheck check) {
    ValuePair pair = scalars->pair;
    const Location *place = scalars->location->line ? pair.location : scalars->location;
    if (check.must_wait) {
        comparison->postponed =
            comparison->postponed ?: g_array_new(FALSE, FALSE, sizeof(ScalarPair));
        g_array_append_vals(comparison->postponed, scalars, 1);
        return;
    }
    begin_mark(comparison, scalars, check);
    if (check.why && !span_equal(pair.expected, pair.actual))
        findings_mask(comparison->findings, place, check.why);
    if (check.is_unchecked && !check.kind)
        findings_unchecked(comparison->findings, place, check.why);
    else
        comparison->verdict->checked_values++;
    if (check.kind)
        report_value(comparison, scalars, check);
    trace_end_value(comparison->trace);
}

void compare_postponed(Comparison *comparison) {
    g_autoptr(GArray) postponed = g_steal_pointer(&comparison->postponed);
    for (guint i = 0; postponed && i < postponed->len; i++) {
        ScalarPair *scalars = &g_array_index(postponed, ScalarPair, i);
        scalars->pair.is_last_try = true;
        note(comparison, scalars, value_check(comparison, scalars->pair));
    }
}

// False if the recording no longer has those words there.
static bool add_learnt_gaps(GArray *gaps, Span text, const Invariant *invariant) {
    g_autoptr(GString) word = g_string_new(NULL);
    for (const char *from = text.ptr; invariant; invariant = invariant->next) {
        size_t start = offset_with_numbers(text, (size_t)MAX(invariant->offset, 0));
        size_t end =
            offset_with_numbers(text, (size_t)MAX(invariant->offset, 0) + invariant->word.len);
        if (start == SIZE_MAX || end == SIZE_MAX || text.ptr + start < from)
            return false;
        Span gap = span_slice(text, start, end);
        placeholders_replace(g_string_truncate(word, 0), gap, SPAN(HIDDEN));
        if (!span_equal(span_of_buffer(word), invariant->word))
            return false;
        g_array_append_val(gaps, gap);
        from = span_end(gap);
    }
    return true;
}

// Counters overlap, so an id that is the same on both sides may be another item's on this one.
static void add_known_ids(Comparison *comparison, GArray *gaps, Span text) {
    for (Span word; comparison->ids.has_renamed && (word = words_take(&text)).len;) {
        if (bindings_mention(comparison->ids.forward, word) ||
            bindings_mention(comparison->ids.backward, word))
            g_array_append_val(gaps, word);
    }
}

// Of CheckedValue, for each word that differs or has an invariant. A tentative check ends at its
// first failure.
static GArray *check_words(Comparison *comparison, ScalarPair whole, const Expectation *expectation,
                           const GArray *gaps) {
    g_autoptr(GArray) changes = text_changes_around(
        (TextSide){whole.pair.expected, run_state(comparison->samples->runs[0])},
        (TextSide){whole.pair.actual, run_state(comparison->run)}, gaps,
        expectation && !comparison_has_few_samples(comparison));
    GArray *checked = g_array_new(FALSE, FALSE, sizeof(CheckedValue));
    const Invariant *next = expectation ? expectation->invariants : NULL;
    for (guint i = 0, gap = 0; i < changes->len; i++) {
        Change change = g_array_index(changes, Change, i);
        Location *word = arena_new(&comparison->step.arena, Location, 1);
        *word = location_of_word(whole.location, change.expected);
        CheckedValue value = {whole, {0}};
        value.scalars.pair =
            (ValuePair){word, NULL, change.expected, change.actual, whole.pair.is_tentative, false};
        for (; next && span_holds(change.expected, g_array_index(gaps, Span, gap));
             next = next->next, gap++) {
            if (g_array_index(gaps, Span, gap).len == change.expected.len)
                value_remember(comparison, value.scalars.pair.invariant = next, expectation->key,
                               change.actual);
        }
        value.check = value_check(comparison, value.scalars.pair);
        g_array_append_val(checked, value);
        if (value.check.kind && whole.pair.is_tentative)
            break;
    }
    return checked;
}

// One string is one difference, at its first word that fails. Returns whether it has been noted.
static bool compare_words(Comparison *comparison, ScalarPair whole,
                          const Expectation *expectation) {
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(Span));
    if (expectation && !add_learnt_gaps(gaps, whole.pair.expected, expectation->invariants)) {
        note(comparison, &whole, (ValueCheck){.why = "baseline out of date", .is_unchecked = true});
        return true;
    }
    if (!expectation && comparison_has_few_samples(comparison) && !whole.pair.is_tentative)
        add_known_ids(comparison, gaps, whole.pair.expected);
    g_autoptr(GArray) checked = check_words(comparison, whole, expectation, gaps);
    const CheckedValue *values = (const CheckedValue *)checked->data;
    if (whole.pair.is_tentative && checked->len && values[checked->len - 1].check.kind)
        return false;
    guint failures = 0;
    for (guint i = 0; i < checked->len; i++)
        failures += values[i].check.kind != NULL;
    bool has_failed = false;
    const Mark *first = NULL;
    for (guint i = 0; i < checked->len; i++) {
        ScalarPair scalars = values[i].scalars;
        scalars.has_other_failures = failures > 1;
        if (has_failed && values[i].check.kind) {
            begin_mark(comparison, &scalars, values[i].check);
            trace_continue(comparison->trace, scalars.location, first);
            trace_end_value(comparison->trace);
        } else {
            note(comparison, &scalars, values[i].check);
            first = values[i].check.kind ? trace_latest(comparison->trace) : first;
        }
        has_failed |= values[i].check.kind != NULL;
    }
    comparison->verdict->checked_values++;
    return true;
}

// A header's time may be written with dashes or with spaces.
static bool is_same_instant(Span expected, Span actual) {
    Time times[] = {time_of(expected), time_of(actual)};
    Period periods[2];
    return times[0].notation == NOTATION_HTTP && times[1].notation == NOTATION_HTTP &&
           time_period(&times[0], READING_UTC, 0, &periods[0]) &&
           time_period(&times[1], READING_UTC, 0, &periods[1]) &&
           periods[0].from_us == periods[1].from_us;
}

// In markup, the quotes and the space around a value are not part of how it is spelt.
static Span spelling_of(const Node *node) {
    if (node->content != CONTENT_XML && node->content != CONTENT_HTML)
        return node->raw;
    Span raw = span_trim(node->raw);
    return raw.len > 1 && byte_in(raw.ptr[0], "\"'") ? span_slice(raw, 1, raw.len - 1) : raw;
}

// Returns whether nothing more is to be checked.
static bool compare_equals(Comparison *comparison, ScalarPair *scalars) {
    const Location *location = scalars->location;
    Span text = scalars->pair.actual = scalars->pair.expected;
    if (location->kind != LOCATION_KEY &&
        !span_equal(spelling_of(scalars->expected), spelling_of(scalars->actual)))
        comparison_minor(comparison, location, "spelling", scalars->expected->raw,
                         scalars->actual->raw);
    if (comparison_has_few_samples(comparison) && scalars->expected->kind >= NODE_NUMBER &&
        ((comparison->ids.has_renamed && string_is_made_of_words(location, text)) ||
         (!location->line && location_is_named_id(location))))
        return false;
    comparison->verdict->checked_values++;
    return true;
}

static const Node *with_query_respelt(Comparison *comparison, const Location *location,
                                      const Node *expected, const Node *actual) {
    Span text = query_respell(&comparison->step.arena, expected->text, actual->text);
    if (text.ptr == actual->text.ptr)
        return actual;
    if (!span_equal(text, expected->text))
        comparison_minor(comparison, location, "spelling", SPAN_ABSENT, SPAN_ABSENT);
    Node *respelt = arena_new(&comparison->step.arena, Node, 1);
    *respelt = *actual;
    respelt->text = text;
    return respelt;
}

void compare_scalars(Comparison *comparison, const Location *location, const Node *expected,
                     const Node *actual) {
    bool is_key = location->kind == LOCATION_KEY;
    if (!is_key && !span_equal(expected->text, actual->text))
        actual = with_query_respelt(comparison, location, expected, actual);
    ScalarPair whole = {location,
                        expected,
                        actual,
                        {location, NULL, is_key ? expected->name : expected->text,
                         is_key ? actual->name : actual->text, false, false},
                        false};
    ValuePair *pair = &whole.pair;
    const Expectation *expectation = step_baseline_find(&comparison->step, location);
    const Invariant *invariant = expectation ? expectation->invariants : NULL;
    bool is_equal =
        is_key ? span_equal(pair->expected, pair->actual) : nodes_are_equal(expected, actual);
    if (!is_equal && location->in_head && is_same_instant(pair->expected, pair->actual) &&
        !invariant)
        is_equal = true;
    if (is_equal && !invariant && compare_equals(comparison, &whole))
        return;
    if (invariant && !invariant->word.ptr)
        value_remember(comparison, pair->invariant = invariant, expectation->key, pair->actual);
    bool has_words = (is_key || expected->kind >= NODE_STRING) && !pair->invariant &&
                     !is_placeholder(pair->expected) &&
                     !(comparison_ruled(comparison, location, 0) &
                       (TREAT_IGNORED | (location_has_context(location) ? 0 : TREAT_VOLATILE)));
    if (has_words && (invariant || holds_placeholder(pair->expected) ||
                      (string_is_made_of_words(location, pair->expected) &&
                       !(comparison_treatment(comparison, location, 0) & TREAT_VOLATILE &&
                         !location_has_context(location))))) {
        compare_words(comparison, whole, invariant ? expectation : NULL);
        return;
    }
    // As in "sold at 09:46", where a word explains what the whole does not.
    pair->is_tentative = has_words;
    ValueCheck check = value_check(comparison, *pair);
    if (has_words && check.kind && strcmp(check.kind, "value") == 0) {
        if (compare_words(comparison, whole, NULL))
            return;
        pair->is_tentative = false;
        check = value_check(comparison, *pair);
    }
    note(comparison, &whole, check);
}
