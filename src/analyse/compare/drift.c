#include "analyse/compare/drift.h"

#include "analyse/compare/comparison.h"
#include "analyse/compare/messages.h"
#include "analyse/diff/answer.h"
#include "analyse/diff/diff.h"
#include "analyse/diff/message_view.h"
#include "analyse/diff/text.h"
#include "core/base/terminal.h"

// What one body lacks of another.
typedef struct {
    Comparison *comparison;
    GArray *lost; // of Pair
    size_t lost_bytes;
    bool has_new_top; // a member was added at the top
    bool has_lost_top;
} Loss;

static void lose(Loss *loss, Pair pair, size_t bytes) {
    if (comparison_ruled(loss->comparison, &pair.location, 0) & TREAT_IGNORED)
        return;
    g_array_append_val(loss->lost, pair);
    loss->lost_bytes += bytes;
}

// Single words vary. A run of them that is gone was something else.
static size_t lost_phrases(const Node *expected, const Node *actual) {
    g_autoptr(GArray) changes =
        text_changes((TextSide){.text = expected->text}, (TextSide){.text = actual->text}, false);
    size_t lost = 0;
    size_t words = 0;
    for (guint i = 0; i < changes->len; i++) {
        Change change = g_array_index(changes, Change, i);
        if (span_until(change.expected, 0, "0123456789") < change.expected.len)
            continue;
        lost += change.expected.len + 1;
        words += span_find_byte(change.expected, ' ') == SPAN_NOT_FOUND ? 1 : 2;
    }
    return words > 1 ? lost : 0;
}

static void find_loss(Loss *loss, Pair pair) {
    Comparison *comparison = loss->comparison;
    const Node *expected = pair.expected;
    if (pair.actual && nodes_are_bytes(expected, pair.actual))
        return;
    if (!pair.actual || !nodes_are_alike(expected, pair.actual)) {
        lose(loss, pair, expected->raw.len + expected->name.len);
        return;
    }
    bool has_lines = content_has_lines(expected->content);
    size_t bytes =
        has_lines && expected->kind == NODE_STRING ? lost_phrases(expected, pair.actual) : 0;
    if (bytes)
        lose(loss, pair, bytes);
    if (!node_is_container(expected) ||
        (expected->raw.len && span_equal(expected->raw, pair.actual->raw)))
        return;
    Diff diff = {&comparison->step.arena,       comparison->ids.forward, comparison->path,
                 comparison->expected->time_us, INSERTIONS_IN_TEXT,      .keys_may_be_fresh = true};
    Location *location = arena_new(&comparison->step.arena, Location, 1);
    *location = pair.location;
    Pairs pairs = diff_children(&diff, location, expected, pair.actual);
    for (const Pair *child = pairs.items; child < pairs.items + pairs.count; child++) {
        bool is_top = !location->parent && !pair_list(child);
        loss->has_new_top |= is_top && !child->expected;
        loss->has_lost_top |= is_top && !child->actual;
        if (child->expected &&
            (has_lines || !pair_list(child) ||
             !(child->is_resized ||
               comparison_ruled(comparison, pair_list(child), 0) & TREAT_ANY_LENGTH)))
            find_loss(loss, *child);
    }
}

// With two samples any lost value is drift. With more, a value may come and go, and so may the
// lines of any text.
static bool has_lost_body(Loss *loss, const Transaction *expected, const Transaction *actual) {
    Comparison *comparison = loss->comparison;
    size_t limit = comparison->options->reference->limit;
    if (answers_agree(expected, actual, ANSWER_BODY) || !expected->response->complete ||
        !actual->response->complete)
        return false;
    const Node *left =
        answer_parse(&comparison->step.arena, expected, ANSWER_BODY, ALL_LINES, limit);
    const Node *right =
        answer_parse(&comparison->step.arena, actual, ANSWER_BODY, ALL_LINES, limit);
    if (!left || !right || left->content == CONTENT_EMPTY)
        return false;
    *loss = (Loss){comparison, g_array_set_size(loss->lost, 0), .lost_bytes = 0};
    find_loss(loss, (Pair){location_of_part(WHERE_BODY, left), left, right, .after = NULL});
    return loss->lost->len &&
           (loss->lost_bytes > left->raw.len / 2 || (loss->has_new_top && loss->has_lost_top) ||
            (samples_are_few(comparison->samples) && !content_has_lines(left->content)));
}

static bool has_same_status(const Transaction *a, const Transaction *b) {
    return a && b && a->response && b->response &&
           message_status(a->response) == message_status(b->response);
}

// Whether every other run has lost the same, or has another status too.
static bool others_agree(Loss *loss, bool by_status) {
    Comparison *comparison = loss->comparison;
    const Samples *samples = comparison->samples;
    bool agree = true;
    for (size_t s = 0; agree && s < samples->count; s++) {
        if (s == samples->recorded || samples->runs[s] == comparison->run)
            continue;
        g_autoptr(Transaction) other = run_transaction(samples->runs[s], comparison->position);
        agree = !has_same_status(comparison->expected, other) ||
                (!by_status && has_lost_body(loss, comparison->expected, other) &&
                 !has_lost_body(loss, comparison->actual, other));
    }
    return agree;
}

static void find_drift(Comparison *comparison, const Step *step) {
    const Transaction *actual = comparison->actual;
    g_autoptr(GArray) lost = g_array_new(FALSE, FALSE, sizeof(Pair));
    Loss loss = {comparison, lost, .lost_bytes = 0};
    if (!step->is_sendable || step->is_failed_attempt ||
        (!step->was_answered && actual && !(step->was_dropped && actual->response)))
        return;
    if (!has_same_status(comparison->expected, actual)) {
        if (others_agree(&loss, true))
            comparison_of_statuses(comparison);
        return;
    }
    if (step->is_conversation && (step->is_left || !body_is_conversation(comparison->expected)))
        find_lost_messages(comparison);
    if (!has_lost_body(&loss, comparison->expected, actual) || !others_agree(&loss, false))
        return;
    has_lost_body(&loss, comparison->expected, actual);
    for (const Pair *pair = (const Pair *)lost->data; pair < (const Pair *)lost->data + lost->len;
         pair++) {
        const char *kind = !pair->actual                                   ? "removed"
                           : nodes_are_alike(pair->expected, pair->actual) ? "value"
                                                                           : "type";
        comparison_report(comparison, &pair->location,
                          (Mismatch){kind, pair->expected, pair->actual, .last = NULL});
    }
    comparison->has_new_top = loss.has_new_top;
}

Verdict *drift_find(const Reference *reference, const Run *run) {
    const Recording *recording = reference->recording;
    Verdict *verdict = verdict_new(recording->answers->host.name, run->host.name);
    g_autoptr(Findings) findings = findings_new(verdict, recording, false);
    Comparison comparison = {&(CompareOptions){.reference = reference},
                             reference->timeline->samples,
                             run,
                             verdict,
                             findings,
                             .ids = id_map_new()};
    for (; comparison.position < recording->count; comparison.position++) {
        g_autoptr(Transaction) recorded = run_transaction(recording->answers, comparison.position);
        g_autoptr(Transaction) actual = run_transaction(run, comparison.position);
        comparison.expected = recorded;
        comparison.actual = actual;
        terminal_progress("comparing with the recording", comparison.position, recording->count);
        comparison_begin_step(&comparison, recorded);
        find_drift(&comparison, &recording->steps[comparison.position]);
        findings_trace_cause(findings, run->results[comparison.position].blocked_by,
                             comparison.has_new_top && comparison.has_lost_top);
        step_baseline_clear(&comparison.step);
    }
    id_map_clear(&comparison.ids);
    return verdict;
}
