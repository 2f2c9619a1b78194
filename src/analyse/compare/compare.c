// The parts of an answer: its status, interim responses, headers, body and trailers.
#include "analyse/compare/compare.h"

#include "analyse/baseline/step_json.h"
#include "analyse/compare/headers.h"
#include "analyse/compare/messages.h"
#include "analyse/compare/scalars.h"
#include "analyse/compare/structure.h"
#include "analyse/compare/unwritten.h"
#include "analyse/diff/answer.h"
#include "analyse/diff/message_view.h"
#include "core/base/terminal.h"
#include "core/json/cursor.h"
#include "core/message/placeholder.h"

static void leave_unchecked(Comparison *comparison, Outcome *outcome, Span where, const char *why) {
    comparison_leave_unchecked(comparison, &(Location){.name = where}, why);
    outcome->kind = outcome->kind ?: OUTCOME_UNCHECKED;
}

static void report_part(Comparison *comparison, Span where, const char *kind, const char *expected,
                        const char *actual) {
    comparison_report_texts(comparison, &(Location){.name = where},
                            (Difference){.kind = kind,
                                         .expected = span_of_string(expected),
                                         .actual = span_of_string(actual)});
}

// The spaces after the first colon of a JSON text that is outside a string; or absent.
static Span spacing_of(Span text) {
    for (size_t at = 0; at < text.len; at++) {
        if (text.ptr[at] == '"')
            at = json_scan_string(text, at).end - 1;
        else if (text.ptr[at] == ':')
            return span_slice(text, at + 1, json_skip_space(text, at + 1));
    }
    return SPAN_ABSENT;
}

// Equal bytes need no parser. They count as their scalars if they are JSON, and else as lines.
static uint64_t count_values(Span body) {
    uint64_t count = body.len > 0;
    bool is_json = byte_in(span_at(span_trim(body), 0), "{[");
    Span rest = span_slice(body, 0, body.len - count);
    if (is_json)
        return count + json_count_commas(rest);
    for (Span line; span_split(&rest, '\n', &line);)
        count += rest.ptr != NULL;
    return count;
}

// Bytes that differ where no value does are spacing. `before` is the count of findings before the
// values were compared.
static void compare_spacing(Comparison *comparison, const Node *left, const Node *right,
                            uint64_t before) {
    if (!left || !right || left->content != right->content || span_equal(left->raw, right->raw))
        return;
    Location root = location_of_part(WHERE_BODY, left);
    Span spacings[] = {spacing_of(left->raw), spacing_of(right->raw)};
    bool is_respaced = left->content == CONTENT_JSON && spacings[0].ptr && spacings[1].ptr &&
                       !span_equal(spacings[0], spacings[1]);
    if (is_respaced || (before == findings_count(comparison->findings) &&
                        !holds_placeholder(left->raw) && left->content != CONTENT_ARCHIVE))
        comparison_minor(comparison, &root, "spacing", SPAN_ABSENT, SPAN_ABSENT);
}

static void compare_part(Comparison *comparison, size_t part, size_t lines) {
    Arena *arena = &comparison->step.arena;
    const Message *expected = comparison->expected->response;
    // Among few samples, an id that is the same on both sides may still name another thing.
    bool may_hide_ids = comparison_has_few_samples(comparison) &&
                        (comparison->ids.has_renamed ||
                         compare_rules_apply(comparison->options->reference->rules) ||
                         shared_places(comparison->options->baseline->shared)->len);
    bool has_invariants =
        part == ANSWER_BODY ? comparison->step.covers_body : comparison->step.first != NULL;
    bool is_same = answers_agree(comparison->expected, comparison->actual, part);
    if (is_same && !has_invariants && !may_hide_ids) {
        comparison->verdict->checked_values += part == ANSWER_BODY ? count_values(expected->body)
                                               : part == ANSWER_HEADERS ? expected->headers.count
                                                                        : 0;
        return;
    }
    if (part == ANSWER_HEADERS && !has_invariants && compare_headers_in_step(comparison))
        return;
    size_t limit = comparison->options->reference->limit;
    ParsedAnswers *parsed = comparison->parsed;
    const Node *left = parsed_answers_get(parsed, arena, comparison->expected, part, lines, limit);
    const Node *right = parsed_answers_get(parsed, arena, comparison->actual, part, lines, limit);
    if (!left || !right)
        return;
    Location *root = arena_new(arena, Location, 1);
    *root = location_of_part(answer_where(arena, part), left);
    uint64_t before = findings_count(comparison->findings);
    compare_nodes(comparison, root, left, right);
    if (part == ANSWER_BODY)
        compare_spacing(comparison, left, right, before);
}

// What follows the head, as it travelled; absent unless that is known.
static Span payload_of(const Transaction *transaction) {
    const Message *message = transaction->response;
    if (transaction_is_http2(transaction, message))
        return message->wire;
    size_t head = message->wire.len ? span_find(message->wire, SPAN("\r\n\r\n")) : SPAN_NOT_FOUND;
    return head == SPAN_NOT_FOUND || message->framing != FRAMING_LENGTH
               ? SPAN_ABSENT
               : span_from(message->wire, head + 4);
}

static void compare_body(Comparison *comparison, Outcome *outcome, const Transaction *recorded) {
    const Message *expected = comparison->expected->response;
    const Message *actual = comparison->actual->response;
    size_t lines = answer_lines_heard(
        recorded,
        (Transaction *[]){(Transaction *)comparison->expected, (Transaction *)comparison->actual},
        2);
    bool was_left = transaction_may_be_left(recorded) && !(expected->complete && actual->complete);
    if (expected->complete != actual->complete && !was_left) {
        report_part(comparison, WHERE_BODY, "cut",
                    expected->complete ? "a whole response" : "cut short",
                    actual->complete ? "a whole response" : "cut short");
    } else if (!expected->body.ptr && actual->body.ptr && !was_left &&
               transaction_has_answer_too_large_to_decompress(comparison->expected)) {
        report_part(comparison, WHERE_BODY, "type", "a body that is too large to decompress",
                    "a smaller one");
    } else if (!expected->body.ptr && !actual->body.ptr && payload_of(comparison->expected).ptr &&
               payload_of(comparison->actual).ptr && expected->complete) {
        compare_bytes(comparison, &(Location){.name = WHERE_BODY}, payload_of(comparison->expected),
                      payload_of(comparison->actual));
    } else if (!expected->body.ptr || (was_left && !actual->body.ptr)) {
        leave_unchecked(comparison, outcome, WHERE_BODY, "withheld");
    } else if (!actual->body.ptr) {
        report_part(comparison, WHERE_BODY, "type", "a readable body",
                    "one that cannot be decompressed");
    } else {
        if (!body_is_conversation(recorded))
            compare_part(comparison, ANSWER_BODY, lines);
        // All that a cancelled call gave is in its messages.
        if ((was_left || !expected->complete) &&
            !(message_is_grpc(expected) && is_conversation(recorded)))
            leave_unchecked(comparison, outcome, WHERE_BODY, "cut short");
    }
}

static void compare_interim(Comparison *comparison) {
    Arena *arena = &comparison->step.arena;
    const Transaction *sides[] = {comparison->expected, comparison->actual};
    for (size_t i = 0; i < MAX(sides[0]->interim_count, sides[1]->interim_count); i++) {
        const char *statuses[2];
        for (int side = 0; side < 2; side++)
            statuses[side] = i < sides[side]->interim_count
                                 ? arena_printf(arena, "%d", sides[side]->interim[i].status).ptr
                                 : NULL;
        if (g_strcmp0(statuses[0], statuses[1]) == 0)
            compare_part(comparison, ANSWER_INTERIM + i, ALL_LINES);
        else
            report_part(comparison, arena_printf(arena, "interim.%zu.status", i),
                        !statuses[0]   ? "added"
                        : !statuses[1] ? "removed"
                                       : "value",
                        statuses[0], statuses[1]);
    }
}

// Bytes after a whole response, such as a body after HEAD, spoil a client's next exchange.
static void compare_surplus(Comparison *comparison, const Transaction *recorded) {
    const Samples *samples = comparison->samples;
    uint64_t surplus = comparison->run->results[comparison->position].surplus;
    // An import does not know of a surplus.
    if (!surplus || samples->runs[samples->recorded]->results[comparison->position].surplus ||
        (!recorded->exact && comparison->options->baseline->sample_count == 1))
        return;
    const Location *location = location_of_surplus();
    if (comparison_treatment(comparison, location, TREAT_VOLATILE) & TREAT_VOLATILE)
        findings_mask(comparison->findings, location, "volatile");
    else
        comparison_report_texts(
            comparison, location,
            (Difference){.kind = "added",
                         .actual =
                             arena_printf(&comparison->step.arena,
                                          "%" G_GUINT64_FORMAT " byte%s after the response's end",
                                          surplus, plural(surplus))});
}

static void compare_conversation(Comparison *comparison, Outcome *outcome,
                                 const Transaction *recorded) {
    uint64_t before = findings_count(comparison->findings);
    compare_messages(comparison, outcome, recorded);
    if (!body_is_conversation(recorded) || conversation_is_endless(recorded))
        return;
    Arena *arena = &comparison->step.arena;
    size_t limit = comparison->options->reference->limit;
    compare_spacing(comparison,
                    answer_parse(arena, comparison->expected, ANSWER_BODY, ALL_LINES, limit),
                    answer_parse(arena, comparison->actual, ANSWER_BODY, ALL_LINES, limit), before);
}

static void compare_answers(Comparison *comparison, Outcome *outcome, const Transaction *recorded) {
    const Message *expected = comparison->expected->response;
    const Message *actual = comparison->actual->response;
    if (comparison->trace)
        comparison->trace->has_compared = true;
    if (expected->status == actual->status && !span_equal(expected->reason, actual->reason) &&
        !holds_placeholder(expected->reason) && !comparison_crosses_versions(comparison))
        comparison_minor(comparison, &(Location){.name = SPAN("response.reason")}, "spelling",
                         expected->reason, actual->reason);
    if (!span_equal(expected->version, actual->version))
        comparison_minor(comparison, &(Location){.name = SPAN("response.version")}, "spelling",
                         expected->version, actual->version);
    // An import does not know of interim responses.
    if (comparison->expected->exact)
        compare_interim(comparison);
    compare_part(comparison, ANSWER_HEADERS, ALL_LINES);
    if (transaction_has_answer_head_past_limit(comparison->expected) ||
        transaction_has_answer_head_past_limit(comparison->actual))
        findings_differ(
            comparison->findings, &(Location){.name = SPAN("response.headers")},
            (Difference){.kind = "cut",
                         .note =
                             SPAN("the head is past ofcap's limit, so its end cannot be compared")},
            false);
    compare_body(comparison, outcome, recorded);
    if (is_conversation(recorded))
        compare_conversation(comparison, outcome, recorded);
    compare_part(comparison, ANSWER_TRAILERS, ALL_LINES);
    compare_postponed(comparison);
    compare_surplus(comparison, recorded);
}

// Neither side has an answer, or only the actual one. Returns whether that has been dealt with.
static bool compare_silence(Comparison *comparison, Outcome *outcome, const Step *step) {
    const Message *actual = comparison->actual ? comparison->actual->response : NULL;
    Ending ending = comparison->run->results[comparison->position].ending;
    Ending expected_ending = comparison->samples->runs[0]->results[comparison->position].ending;
    if ((comparison->expected && comparison->expected->response) || !comparison->actual)
        return false;
    if (step->was_dropped || step->was_answered)
        return !actual;
    // The client left first, so the recording does not tell whether an answer would have come. It
    // does tell that no error came at once.
    bool has_failed = actual ? status_as_http(message_status(actual)) >= 500
                             : ending != ENDING_LEFT && ending != ENDING_TIMED_OUT;
    if ((has_failed && ending != expected_ending) || (actual && expected_ending == ENDING_LEFT))
        return false;
    leave_unchecked(comparison, outcome, SPAN("response"), "not recorded");
    return true;
}

static bool is_other_status_of_samples(Comparison *comparison) {
    const Expectation *statuses =
        step_baseline_find(&comparison->step, &(Location){.name = STATUS_KEY});
    if (!statuses || !statuses->invariants)
        return false;
    const Message *actual = comparison->actual ? comparison->actual->response : NULL;
    return observed_times(
        (Observed){statuses->invariants->values, statuses->invariants->value_count},
        arena_printf(&comparison->step.arena, "%d", actual ? message_status(actual) : 0));
}

static void compare_step(Comparison *comparison, const Transaction *recorded) {
    const Step *step = &comparison->options->reference->recording->steps[comparison->position];
    const Verdict *drift = comparison->options->drift;
    const Outcome *drifted = drift ? verdict_outcome(drift, comparison->position) : NULL;
    Outcome *outcome = comparison_begin_step(comparison, recorded);
    if (!step->is_sendable || step->is_failed_attempt || outcome->role == STEP_LEFT_OUT) {
        outcome->kind = step->is_failed_attempt ? OUTCOME_UNCHECKED : OUTCOME_NOT_REACHED;
        return;
    }
    const Message *expected = comparison->expected ? comparison->expected->response : NULL;
    // What the old server gave with another status than the recorded one has no second sample.
    bool is_learnt = !expected || !recorded->response ||
                     message_status(expected) == message_status(recorded->response);
    uint64_t checked = comparison->verdict->checked_values;
    outcome->status = comparison->run->results[comparison->position].status;
    outcome->elapsed_us = step_result_elapsed_us(&comparison->run->results[comparison->position]);
    outcome->shows_unwritten = expected && message_status(expected) != outcome->status;
    comparison->verdict->compared +=
        (expected || step->was_dropped) && outcome->role == STEP_CHOSEN;
    comparison->verdict->checked_values++;
    if (is_other_status_of_samples(comparison))
        leave_unchecked(comparison, outcome, STATUS_KEY, "volatile");
    else if (!compare_silence(comparison, outcome, step) && comparison_of_statuses(comparison) &&
             is_learnt)
        compare_answers(comparison, outcome, recorded);
    findings_trace_cause(comparison->findings,
                         comparison->run->results[comparison->position].blocked_by,
                         comparison->has_new_top && comparison->has_lost_top);
    if (!outcome->difference_count && drifted && drifted->difference_count)
        outcome->kind = OUTCOME_NOT_REACHED;
    else if (!outcome->difference_count && !is_learnt)
        leave_unchecked(comparison, outcome, STATUS_KEY, "volatile");
    if (outcome->role != STEP_CHOSEN)
        comparison->verdict->checked_values = checked;
}

Comparison *comparison_new(const CompareOptions *options, const Run *run) {
    const Samples *samples = options->reference->timeline->samples;
    Verdict *verdict = verdict_new(samples->runs[0]->host.name, run->host.name);
    verdict->hosts[0] = samples->runs[0]->host;
    verdict->hosts[1] = run->host;
    Comparison *comparison = g_new(Comparison, 1);
    *comparison =
        (Comparison){options,
                     samples,
                     run,
                     verdict,
                     findings_new(verdict, options->reference->recording, options->keep_details),
                     options->ids ? *options->ids : id_map_new(),
                     span_table_new(g_free, g_free),
                     .counters = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return comparison;
}

void comparison_add_step(Comparison *comparison, const Transaction *recorded,
                         const Transaction *actual, ParsedAnswers *parsed) {
    const Samples *samples = comparison->samples;
    g_autoptr(Transaction) other =
        samples->recorded ? run_transaction(samples->runs[0], comparison->position) : NULL;
    comparison->expected = samples->recorded ? other : recorded;
    comparison->actual = actual;
    comparison->parsed = samples->recorded ? NULL : parsed;
    baseline_get(comparison->options->baseline, comparison->position, &comparison->step);
    compare_step(comparison, recorded);
    step_baseline_clear(&comparison->step);
    comparison->position++;
}

Verdict *comparison_end(Comparison *comparison) {
    Verdict *verdict = comparison->verdict;
    if (comparison->options->ids)
        *comparison->options->ids = comparison->ids;
    else
        id_map_clear(&comparison->ids);
    findings_free(comparison->findings);
    g_hash_table_unref(comparison->origins);
    g_hash_table_unref(comparison->counters);
    g_free(comparison);
    unwritten_note_refusals(verdict);
    return verdict;
}

Verdict *compare_run(const CompareOptions *options, const Run *run) {
    const Recording *recording = options->reference->recording;
    Comparison *comparison = comparison_new(options, run);
    for (size_t i = 0; i < recording->count; i++) {
        g_autoptr(Transaction) recorded = run_transaction(recording->answers, i);
        g_autoptr(Transaction) actual = run_transaction(run, i);
        comparison_add_step(comparison, recorded, actual, NULL);
        terminal_progress("comparing", i, recording->count);
    }
    return comparison_end(comparison);
}
