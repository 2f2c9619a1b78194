#include "drive/shadow/round_verdict.h"

#include "core/message/placeholder.h"
#include "drive/check/accept.h"
#include "drive/shadow/unnamed.h"

enum {
    SECRETS_TO_A_VALUE = 4 // each host has its own, and they have twins
};

void script_recall_secrets(const Script *script, ShadowComparison *comparison,
                           const Bindings *issued) {
    const Recording *recording = script->recordings->pdata[0];
    GHashTableIter secrets;
    g_hash_table_iter_init(&secrets, script->secrets);
    for (RecordedSecret *secret; g_hash_table_iter_next(&secrets, NULL, (void **)&secret);) {
        if (!secret->value.len)
            continue;
        if (bindings_find(comparison->chosen, secret->value, NULL)) {
            secret->is_chosen = true;
        } else if (secret->is_chosen && bindings_find(issued, secret->value, NULL)) {
            secret->is_chosen = false;
            bindings_enter(recording->sent_back, secret->placeholder, &(Meaning){0});
        } else if (secret->is_chosen) {
            bindings_enter(comparison->chosen, secret->value, &(Meaning){0});
        }
    }
}

static void note_delays(Period *delays, const Run *expected, const Run *run) {
    for (size_t i = 0; i < run->count; i++) {
        int64_t delay_us = run->results[i].time.from_us - expected->results[i].time.from_us;
        bool is_first = !delays->from_us && !delays->to_us;
        *delays = is_first ? (Period){delay_us, delay_us}
                           : (Period){MIN(delays->from_us, delay_us), MAX(delays->to_us, delay_us)};
    }
}

static bool has_step(const Recording *recording, uint64_t index) {
    for (size_t i = 0; index >= recording->steps[0].index && i < recording->count; i++) {
        if (recording->steps[i].index == index)
            return true;
    }
    return false;
}

// The engine knows only the round's own steps. Returns, for each, the earlier one that blocked it.
static uint64_t *take_earlier_blocks(const Recording *recording, Run *run) {
    uint64_t *earlier = g_new0(uint64_t, run->count);
    for (size_t i = 0; i < run->count; i++) {
        uint64_t *index = &run->results[i].blocked_by;
        if (*index && !has_step(recording, *index)) {
            earlier[i] = *index;
            *index = 0;
        }
    }
    return earlier;
}

static void link_to_earlier_failures(const Tally *tally, Verdict *verdict,
                                     const uint64_t *earlier) {
    for (guint i = 0; i < verdict->outcomes->len; i++) {
        Outcome *outcome = verdict_outcome(verdict, i);
        uint64_t cause =
            earlier[i] && outcome->difference_count ? tally_root_failure(tally, earlier[i]) : 0;
        if (!cause || !difference_is_about_status(
                          difference_at(verdict->differences, outcome->first_difference)))
            continue;
        outcome->kind = OUTCOME_NOT_REACHED;
        outcome->follows = cause;
        for (size_t k = 0; k < outcome->difference_count; k++)
            difference_at(verdict->differences, outcome->first_difference + k)->follows = cause;
    }
}

static StepRole *roles_after_stop(const ShadowRound *round, const Recording *recording) {
    StepRole *roles = g_new0(StepRole, recording->count);
    for (size_t i = 0; i < recording->count; i++) {
        for (size_t host = 0; host < round->count; host++) {
            if (round->parts[host].run->results[i].ending == ENDING_NOT_SENT)
                roles[i] = STEP_LEFT_OUT;
        }
    }
    return roles;
}

// What a long poll or a stream is told depends on the writes that it overlapped, and those were
// played at another moment. Only a server's error, or a stream that is refused, is still wrong.
static bool may_follow_from_order(Difference *difference, void *context) {
    const ShadowRound *round = context;
    int status = status_as_http(round->parts[round->count - 1].run->results[0].status);
    return !span_equal(difference->where, SPAN("response.status")) ||
           status < (transaction_is_open_ended(round->leader->transaction) ? 400 : 500);
}

static void forgive_order(ShadowRound *round, Expected *expected, Verdict *verdict) {
    Outcome *outcome = verdict_outcome(verdict, 0);
    verdict_take_differences(verdict, NULL, may_follow_from_order, round);
    g_clear_pointer(&expected->drift, verdict_free);
    if (!outcome->difference_count && outcome->kind != OUTCOME_SAME)
        outcome->kind = OUTCOME_UNCHECKED;
}

static Verdict *compare(ShadowComparison *comparison, const ShadowRound *round,
                        Expected *expected) {
    const Recording *recording = expected->reference.recording;
    g_autofree StepRole *roles =
        round->was_stopped && !round->deadline_us ? roles_after_stop(round, recording) : NULL;
    bool shares_ids = round->numbering == comparison->numbering && !round->deadline_us;
    note_delays(&comparison->delays, expected->samples.runs[0], round->parts[round->count - 1].run);
    noise_apply(comparison->noise, recording, expected->baseline);
    Verdict *verdict =
        compare_run(&(CompareOptions){&expected->reference, expected->baseline, expected->drift,
                                      true, comparison->session->keep_details, roles,
                                      shares_ids ? &comparison->ids : NULL, comparison->delays,
                                      .may_renumber = round->may_renumber},
                    round->parts[round->count - 1].run);
    noise_take_back(comparison->noise, expected->baseline);
    return verdict;
}

Verdict *round_compare(ShadowComparison *comparison, ShadowRound *round) {
    const Recording *recording = round->script->recordings->pdata[0];
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    g_autoptr(GPtrArray) old = g_ptr_array_new();
    Run *run = round->parts[round->count - 1].run;
    g_autofree uint64_t *earlier = take_earlier_blocks(recording, run);
    g_ptr_array_add(runs, run);
    if (round->count > 1) {
        g_free(take_earlier_blocks(recording, round->parts[0].run));
        g_ptr_array_add(runs, round->parts[0].run);
        g_ptr_array_add(old, round->parts[0].run);
    }
    g_auto(Expected) expected = {0};
    expected_learn(&expected, comparison->session, round->script, recording, old, round->count == 1,
                   NULL);
    Verdict *verdict = compare(comparison, round, &expected);
    if (round->deadline_us)
        forgive_order(round, &expected, verdict);
    if (verdict->differences->len && comparison->accepted->entries->len) {
        expected_learn_secrets(&expected, runs);
        accept_known(comparison->accepted, verdict, comparison->redactor);
    }
    link_to_earlier_failures(comparison->tally, verdict, earlier);
    verdict_add(verdict, g_steal_pointer(&round->carried));
    expected_finish(&expected, verdict, runs);
    unnamed_hide_in_texts(verdict, comparison->redactor);
    verdict->is_shadow = true;
    return verdict;
}

static uint8_t rank_of(const Variable *variable, void *unused G_GNUC_UNUSED) {
    if (holds_placeholder(variable->value) || holds_placeholder(variable->own))
        return RANK_FORGOTTEN;
    return RANK_FORGOTTEN + 1 + !span_equal(variable->value, variable->own);
}

void shadow_comparison_trim(ShadowComparison *comparison, size_t most) {
    bool renumbers = redactor_trim(comparison->redactor, SECRETS_TO_A_VALUE * most);
    comparison->numbering += renumbers;
    Bindings *maps[] = {comparison->ids.forward, comparison->ids.backward, comparison->chosen};
    for (size_t i = 0; i < G_N_ELEMENTS(maps); i++) {
        if (bindings_grow_older(maps[i], most) || renumbers)
            bindings_trim(maps[i], most, rank_of, NULL);
    }
}

void shadow_comparison_clear(ShadowComparison *comparison) {
    g_clear_pointer(&comparison->redactor, redactor_free);
    g_clear_pointer(&comparison->noise, noise_free);
    g_clear_pointer(&comparison->accepted, accepted_free);
    g_clear_pointer(&comparison->tally, tally_free);
    id_map_clear(&comparison->ids);
    g_clear_pointer(&comparison->chosen, bindings_free);
}
