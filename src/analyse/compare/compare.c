#include "analyse/compare/compare.h"

#include "analyse/compare/judge.h"
#include "analyse/compare/noise_rules.h"
#include "model/endpoint/endpoint.h"

typedef struct {
    const Comparison *comparison;
    Court court;
    Span *endpoints; // of each step
    bool *collapsed; // the reference lost most of this step's text
} Trial;

// An id that the hosts do not repeat is a parameter, whatever it looks like.
static bool was_issued(Span segment, void *run) {
    const IdEntry *entry = segment.len < SHORT_VALUE
                               ? NULL
                               : id_map_find(((const Run *)run)->returned_recorded, segment, NULL);
    return entry && !span_equal(entry->partner, segment);
}

static Span *name_endpoints(const Comparison *comparison, Arena *arena) {
    Span *endpoints = g_new(Span, comparison->count);
    TemplateHooks hooks = {.was_issued = was_issued,
                           .context = (void *)(comparison->reference ?: comparison->subject)};
    g_autoptr(GString) name = g_string_new(NULL);
    for (size_t i = 0; i < comparison->count; i++) {
        endpoint_append_name(g_string_truncate(name, 0), comparison->steps[i].shown->request,
                             &hooks);
        bool repeats = i && span_equal(endpoints[i - 1], span_of_buffer(name));
        endpoints[i] = repeats ? endpoints[i - 1] : arena_copy(arena, span_of_buffer(name));
    }
    return endpoints;
}

// `run` is NULL for the recording.
static const Transaction *transaction_at(const Comparison *comparison, const Run *run,
                                         size_t position) {
    return run ? run->answers[position].transaction : comparison->steps[position].recorded;
}

static bool have_same_body(const Transaction *a, const Transaction *b) {
    return a && b && a->response && b->response && span_equal(a->response->body, b->response->body);
}

static void learn_secrets(const Comparison *comparison, const Run *run) {
    for (size_t i = 0; run && i < run->count; i++) {
        if (!run->answers[i].transaction)
            continue;
        Transaction unread = *run->answers[i].transaction;
        Message head;
        // The recorded body's secrets are known already.
        if (have_same_body(&unread, comparison->steps[i].recorded)) {
            head = *unread.response;
            head.body = SPAN("");
            unread.response = &head;
        }
        redactor_learn(comparison->redactor, &unread);
    }
}

static size_t changes_end(const Comparison *comparison, const Run *expected, const Run *actual) {
    size_t end = comparison->count;
    while (end > 0 && have_same_body(transaction_at(comparison, expected, end - 1),
                                     actual->answers[end - 1].transaction))
        end--;
    return end;
}

static Span port_of(Span address) {
    size_t start = address.len;
    while (start > 0 && g_ascii_isdigit(address.ptr[start - 1]))
        start--;
    return span_from(address, start);
}

static void judge_answers(Judge *judge, size_t position, const Transaction *expected,
                          const Transaction *actual) {
    moment_advance(&judge->moment, expected->time_us, actual->time_us,
                   MAX(expected->elapsed_us, actual->elapsed_us));
    Insertions insertions = judge->learning ? INSERTIONS_NOWHERE : INSERTIONS_ANYWHERE;
    // Equal ids matter only beside unequal ones, earlier or later.
    bool is_settled = position >= judge->changes_end && !judge->has_renamed;
    pairing_answers(
        &(Pairing){&judge_visitor, judge, &judge->scratch, insertions, is_settled, judge->learning},
        expected, actual);
    noise_finish_words(judge->court->noise);
    judge_hide_strangers(judge);
}

static Span describe_answer(Judge *judge, const Message *response) {
    return !response                       ? SPAN_ABSENT
           : response->status == NO_STATUS ? SPAN("a reply")
                                           : arena_printf(judge->texts, "%d", response->status);
}

// If the client left first, the recording does not tell whether an answer would have come.
static bool shows_silence(const Transaction *recorded) {
    return !recorded->response && recorded->closed_by == CLOSED_BY_SERVER;
}

// Two hosts that refuse what was once answered show nothing of the endpoint, nor of its noise.
static bool agree_on_new_error(const Transaction *recorded, const Transaction *expected,
                               const Transaction *actual) {
    return recorded->response && expected && expected->response && actual && actual->response &&
           expected->response->status >= 400 &&
           expected->response->status != recorded->response->status &&
           expected->response->status == actual->response->status;
}

static void judge_silence(Judge *judge, const Message *expected, const Answer *answer) {
    const Message *actual = answer->transaction ? answer->transaction->response : NULL;
    Place place = {.kind = PLACE_PART, .key = SPAN("response")};
    if (!judge->recorded->response && !shows_silence(judge->recorded) && answer->transaction) {
        findings_mask(judge->findings, &place, "not recorded");
    } else if (expected || actual || !answer->transaction) {
        findings_differ(
            judge->findings, &place,
            (Difference){.kind = actual ? "added" : "missing",
                         .expected = describe_answer(judge, expected),
                         .actual = describe_answer(judge, actual),
                         .note = arena_copy(judge->texts, span_of_string(answer->failure))});
    }
}

static bool is_about_status(const Difference *difference) {
    return span_equal(difference->where, SPAN("response")) ||
           span_equal(difference->where, SPAN("response.status"));
}

// A starved request that is answered well enough has differences of its own.
static void trace_cause(const Judge *judge, const Verdict *verdict, Outcome *outcome,
                        const Answer *answer) {
    const unsigned replaced = 1U << MISMATCH_REMOVED | 1U << MISMATCH_ADDED;
    if (!answer->starved_by || answer->starved_by >= outcome->index || !outcome->difference_count)
        return;
    const Outcome *cause = verdict_find(verdict, answer->starved_by);
    bool broke = is_about_status(difference_at(verdict->differences, outcome->first_difference)) ||
                 (judge->reshaping & replaced) == replaced;
    if (broke && cause->difference_count) {
        outcome->kind = OUTCOME_NOT_REACHED;
        outcome->follows = cause->follows ?: cause->index;
    }
    for (size_t i = 0; i < outcome->difference_count; i++)
        difference_at(verdict->differences, outcome->first_difference + i)->follows =
            outcome->follows;
}

// `expected_run` is NULL for the recording.
static void judge_step(Trial *trial, Judge *judge, Verdict *verdict, size_t position,
                       const Run *expected_run, const Run *actual_run) {
    const Step *step = &trial->comparison->steps[position];
    const Answer *answer = &actual_run->answers[position];
    const Transaction *expected = transaction_at(trial->comparison, expected_run, position);
    Span endpoint = trial->endpoints[position];
    Outcome *outcome = findings_begin(judge->findings, step->index, endpoint);
    if (step->unsendable || agree_on_new_error(step->recorded, expected, answer->transaction)) {
        outcome->kind = OUTCOME_NOT_REACHED;
        return;
    }
    verdict->compared += (expected && expected->response) || shows_silence(step->recorded);
    judge->recorded = step->recorded;
    judge->lost_bytes = judge->reshaping = 0;
    judge->has_shapes = false;
    if (expected && expected->response && answer->transaction && answer->transaction->response) {
        Redactor *redactor = trial->court.redactor;
        judge->expected = (Secrecy){.redactor = redactor,
                                    .transaction = expected,
                                    .sanitised = expected_run ? NULL : step->shown};
        judge->actual = (Secrecy){.redactor = redactor, .transaction = answer->transaction};
        judge->path = span_from(endpoint, span_until(endpoint, 0, " "));
        judge->expected_port =
            expected_run ? expected_run->port : port_of(step->recorded->upstream);
        noise_begin(trial->court.noise, step->index, endpoint, step->recorded->request,
                    &expected->response->headers);
        judge_answers(judge, position, expected, answer->transaction);
        if (expected_run && judge->has_shapes && step->recorded->response &&
            !outcome->difference_count)
            judge_recorded_shapes(judge, step->shown);
        if (!step->had_surplus)
            judge_surplus(judge, answer->surplus);
        trial->collapsed[position] = judge->lost_bytes > expected->response->body.len / 2;
        secrecy_clear(&judge->expected);
        secrecy_clear(&judge->actual);
        arena_clear(&judge->scratch);
    } else {
        judge_silence(judge, expected ? expected->response : NULL, answer);
    }
    trace_cause(judge, verdict, outcome, answer);
}

static void judge_run(Trial *trial, Verdict *verdict, const Run *expected, const Run *actual,
                      bool keep_details) {
    g_autoptr(Findings) findings = findings_new(verdict, keep_details);
    g_autoptr(IdMap) forward = id_map_new();
    g_autoptr(IdMap) backward = id_map_new();
    g_autoptr(GHashTable) counters = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GArray) strangers = g_array_new(FALSE, FALSE, sizeof(Span));
    Judge judge = {.court = &trial->court,
                   .findings = findings,
                   .texts = &verdict->arena,
                   .learning = !expected && actual == trial->comparison->reference,
                   .against_reference = expected != NULL,
                   .returned = expected ? expected->returned_own : actual->returned_recorded,
                   .forward = forward,
                   .backward = backward,
                   .counters = counters,
                   .changes_end = changes_end(trial->comparison, expected, actual),
                   .actual_port = actual->port,
                   .strangers = strangers};
    for (size_t i = 0; i < trial->comparison->count; i++)
        judge_step(trial, &judge, verdict, i, expected, actual);
}

// A reference that has gained a field or a header still does what was recorded. One that gives
// another status, or has lost values, may well agree with the rewrite on nothing but errors.
static bool is_drift(const Difference *difference, bool collapsed) {
    if (is_about_status(difference))
        return true;
    if (!span_equal(difference->where, SPAN("response.body")))
        return false;
    if (span_starts_with(difference->at, SPAN("line ")))
        return collapsed;
    return strcmp(difference->kind, "added") != 0;
}

static void keep_drift(const Trial *trial, const Verdict *learning, Verdict *verdict) {
    for (guint i = 0; i < learning->outcomes->len; i++) {
        const Outcome *outcome = verdict_outcome(learning, i);
        for (size_t k = 0; k < outcome->difference_count; k++) {
            Difference drift = *difference_at(learning->differences, outcome->first_difference + k);
            if (!is_drift(&drift, trial->collapsed[i]))
                continue;
            Span *texts[] = {&drift.where,  &drift.at,   &drift.expected,
                             &drift.actual, &drift.note, &drift.cause};
            for (size_t t = 0; t < G_N_ELEMENTS(texts); t++)
                *texts[t] = arena_copy(&verdict->arena, *texts[t]);
            g_array_append_val(verdict->drift, drift);
        }
    }
}

// After a wrong status the server's state is not the recording's, and teaches nothing.
static uint64_t first_derailment(const GArray *differences) {
    for (guint i = 0; i < differences->len; i++) {
        if (is_about_status(difference_at(differences, i)))
            return difference_at(differences, i)->index;
    }
    return UINT64_MAX;
}

static Transaction *kept(const Comparison *comparison, const Run *run, size_t position) {
    const Transaction *transaction =
        run ? run->answers[position].transaction : comparison->steps[position].shown;
    if (!transaction)
        return NULL;
    Transaction *copy =
        run ? secrecy_sanitise(comparison->redactor, transaction) : transaction_borrow(transaction);
    secrecy_hide_short_echoes(comparison->redactor, copy);
    return copy;
}

static void describe_outcomes(const Comparison *comparison, const Run *expected, Verdict *verdict) {
    g_autoptr(GString) request = g_string_new(NULL);
    for (size_t i = 0; i < comparison->count; i++) {
        Outcome *outcome = verdict_outcome(verdict, i);
        const Message *shown = comparison->steps[i].shown->request;
        span_append(g_string_truncate(request, 0), shown->method);
        message_append_target(g_string_append_c(request, ' '), shown);
        outcome->request = arena_copy(&verdict->arena, span_of_buffer(request));
        if (comparison->keep_details) {
            outcome->expected = kept(comparison, expected, i);
            outcome->actual = kept(comparison, comparison->subject, i);
        }
    }
}

Verdict *compare_runs(const Comparison *comparison, GArray **learnt) {
    const Run *subject = comparison->subject;
    const Run *expected = comparison->reference == subject ? NULL : comparison->reference;
    Verdict *verdict = verdict_new(expected ? expected->name : "the recording", subject->name);
    verdict->strict = comparison->strict;
    g_autoptr(Noise) noise = noise_new(comparison->rules);
    g_autoptr(GHashTable) fresh_secrets = span_table_new(g_free, NULL);
    g_autofree Span *endpoints = name_endpoints(comparison, &verdict->arena);
    g_autofree bool *collapsed = g_new0(bool, comparison->count);
    g_autoptr(GPtrArray) suspects = g_ptr_array_new_with_free_func(g_free);
    Court court = {noise,    comparison->redactor,   comparison->supplied, fresh_secrets,
                   suspects, comparison->from_corpus};
    Trial trial = {comparison, court, endpoints, collapsed};
    learn_secrets(comparison, expected);
    learn_secrets(comparison, subject);
    if (expected) {
        g_autoptr(Verdict) learning = verdict_new("", "");
        judge_run(&trial, learning, NULL, expected, false);
        keep_drift(&trial, learning, verdict);
    }
    judge_run(&trial, verdict, expected, subject, comparison->keep_details);
    for (guint i = 0; i < suspects->len; i++)
        redactor_add_secret(comparison->redactor, *(Span *)suspects->pdata[i]);
    describe_outcomes(comparison, expected, verdict);
    g_array_append_vals(verdict->substitutions, subject->substitutions->data,
                        subject->substitutions->len);
    noise_list_unused(noise, verdict->unused_rules);
    verdict_sanitise(verdict, comparison->redactor);
    if (learnt)
        *learnt = noise_as_rules(noise,
                                 first_derailment(expected ? verdict->drift : verdict->differences),
                                 &verdict->arena, comparison->redactor);
    return verdict;
}
