#include "drive/check/selection.h"

#include "analyse/baseline/step_json.h"
#include "drive/check/needs.h"

StepRole *selection_choose(const Recording *recording, StepFilter wanted, void *context) {
    g_autofree StepRole *roles = g_new(StepRole, recording->count);
    bool is_before_chosen = false;
    for (size_t i = recording->count; i-- > 0;) {
        g_autoptr(Transaction) recorded = run_transaction(recording->answers, i);
        bool is_chosen = wanted(recorded, recording->steps[i].index, context);
        roles[i] = is_chosen ? STEP_CHOSEN : is_before_chosen ? STEP_NEEDED : STEP_LEFT_OUT;
        is_before_chosen |= is_chosen;
    }
    // What is sent during a conversation may be what it speaks of.
    int64_t open_until_us = 0;
    for (size_t i = 0; i < recording->count; i++) {
        Period time = recording->answers->results[i].time;
        if (roles[i] == STEP_LEFT_OUT && time.from_us < open_until_us)
            roles[i] = STEP_NEEDED;
        if (roles[i] == STEP_CHOSEN && recording->steps[i].is_conversation)
            open_until_us = MAX(open_until_us, time.to_us);
    }
    return is_before_chosen ? g_steal_pointer(&roles) : NULL;
}

static void keep_origins(bool *is_kept, const Invariant *invariant, size_t count) {
    for (; invariant; invariant = invariant->next) {
        uint64_t number = 0;
        if (invariant->origin.len &&
            span_to_uint64(span_slice(invariant->origin, 0, span_until(invariant->origin, 0, " ")),
                           &number) &&
            number && number <= count)
            is_kept[number - 1] = true;
        keep_origins(is_kept, invariant->claims, count);
    }
}

static bool sets_cookie(const Recording *recording, size_t position) {
    g_autoptr(Transaction) recorded = run_transaction(recording->answers, position);
    return recorded->response && headers_find(&recorded->response->headers, SPAN("Set-Cookie")).ptr;
}

bool selection_leave_out_reads(StepRole *roles, const Recording *recording, const Rules *rules,
                               const Baseline *baseline) {
    g_auto(Arena) arena = {0};
    g_autoptr(GArray) needs = needs_find(&arena, recording, rules);
    g_autofree bool *is_kept = g_new0(bool, recording->count);
    bool has_left_out = false;
    guint next = needs->len;
    for (size_t i = recording->count; i-- > 0;) {
        if (roles[i] == STEP_NEEDED && !is_kept[i] && !recording->steps[i].is_write &&
            recording->answers->results[i].busy_until_us <
                recording->answers->results[i].time.from_us &&
            !sets_cookie(recording, i)) {
            roles[i] = STEP_LEFT_OUT;
            has_left_out = true;
        }
        for (; next && g_array_index(needs, Need, next - 1).taker == i; next--)
            is_kept[g_array_index(needs, Need, next - 1).giver] |= roles[i] != STEP_LEFT_OUT;
        g_auto(StepBaseline) step = {0};
        if (baseline && roles[i] == STEP_CHOSEN)
            baseline_get(baseline, i, &step);
        for (const Expectation *one = step.first; one; one = one->next)
            keep_origins(is_kept, one->invariants, recording->count);
    }
    return has_left_out;
}
