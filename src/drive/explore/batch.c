#include "drive/explore/batch.h"

#include "drive/explore/read_back.h"

enum {
    MOST_VARIATIONS = 400,
    MOST_FAILURES_IN_A_ROW = 3, // of recorded steps, after which the server is started again
    MOST_MASKINGS = 30,
    MOST_BYTES = 24 << 20, // of bodies in one batch
    STEPS_OF_A_WRITE = 3   // with what is read back
};

typedef struct {
    Variation *variation;
    size_t rank; // among those of its step in its round
} WaitingVariation;

static int by_turn(const void *a, const void *b) {
    const WaitingVariation *left = a;
    const WaitingVariation *right = b;
    uint64_t keys[2][3] = {{left->variation->round, left->rank, left->variation->order},
                           {right->variation->round, right->rank, right->variation->order}};
    size_t i = keys[0][0] != keys[1][0] ? 0 : keys[0][1] != keys[1][1] ? 1 : 2;
    return (keys[0][i] > keys[1][i]) - (keys[0][i] < keys[1][i]);
}

// Within a round the steps take turns, so that little time still reaches each of them.
static GArray *list_waiting(const GPtrArray *variations) {
    GArray *waiting = g_array_new(FALSE, FALSE, sizeof(WaitingVariation));
    for (guint i = 0; i < variations->len; i++) {
        if (!((Variation *)variations->pdata[i])->is_done)
            g_array_append_val(waiting, ((WaitingVariation){variations->pdata[i], 0}));
    }
    g_array_sort(waiting, by_turn);
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    for (WaitingVariation *one = (WaitingVariation *)waiting->data;
         one < (WaitingVariation *)waiting->data + waiting->len; one++) {
        if (one > (WaitingVariation *)waiting->data &&
            one[-1].variation->round != one->variation->round)
            g_hash_table_remove_all(counts);
        one->rank = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, one->variation->step));
        g_hash_table_insert(counts, (void *)one->variation->step, GSIZE_TO_POINTER(one->rank + 1));
    }
    g_array_sort(waiting, by_turn);
    return waiting;
}

static int by_anchor(const void *a, const void *b) {
    size_t left = variation_anchor(*(Variation *const *)a);
    size_t right = variation_anchor(*(Variation *const *)b);
    return (left > right) - (left < right);
}

static bool needs_own_name(const Variation *variation) {
    return variation->step->is_once && variation->step->takes_other_name && !variation->after &&
           !variation->without;
}

static bool spoils(const Variation *variation) {
    return variation->is_write && variation->step->spoils && !variation->again &&
           !needs_own_name(variation);
}

// What is known to spoil the steps after it comes last in a batch, or not at all.
GPtrArray *batch_choose(const GPtrArray *variations, bool is_first, int64_t allowed_us) {
    g_autoptr(GArray) waiting = list_waiting(variations);
    GPtrArray *chosen = g_ptr_array_new();
    size_t bytes = 0;
    for (guint i = 0; i < waiting->len && chosen->len < MOST_VARIATIONS && bytes < MOST_BYTES;
         i++) {
        const Variation *first = g_array_index(waiting, WaitingVariation, 0).variation;
        WaitingVariation next = g_array_index(waiting, WaitingVariation, i);
        Variation *variation = next.variation;
        bool fits = spoils(variation)
                        ? spoils(first) && variation->step == first->step
                        : !spoils(first) || variation_anchor(variation) <= first->step->position;
        if (!fits || variation->step->survey != first->step->survey ||
            (is_first && variation->round != first->round) ||
            (allowed_us < 0 && (next.rank || variation->round != first->round)))
            continue;
        g_ptr_array_add(chosen, variation);
        int steps = variation->is_write ? STEPS_OF_A_WRITE : 1;
        bytes += (size_t)steps * variation->step->size;
        allowed_us -= steps * variation->step->took_us;
    }
    return chosen;
}

// Adds what the variation needs and the batch has not played. One with a second login stands
// after all the others, and makes its things anew.
static void plan_setup(GArray *plan, GHashTable *played, Variation *variation) {
    g_autoptr(GPtrArray) needs = g_ptr_array_new();
    variation_add_needs(needs, variation);
    for (guint i = 0; i < needs->len; i++) {
        if (g_hash_table_add(played, needs->pdata[i]) || variation->again)
            plan_add(plan, needs->pdata[i], PURPOSE_SETUP, variation);
    }
    g_autoptr(GPtrArray) login = g_ptr_array_new();
    steps_add_with_needs(login, variation->again);
    for (guint i = 0; i < login->len; i++)
        plan_add(plan, login->pdata[i], PURPOSE_SETUP, variation);
}

// A login is not repeated: it is slow on purpose, and most writes leave it as it is.
static void plan_renewal(GArray *plan, Variation *variation) {
    const SurveyStep *step = variation->step;
    g_autoptr(GPtrArray) needs = g_ptr_array_new();
    steps_add_with_needs(needs, step);
    for (guint i = 0; i < needs->len; i++) {
        const SurveyStep *need = needs->pdata[i];
        bool is_renewed = need == step->maker;
        for (guint k = 0; k < step->sent->len; k++) {
            const NeededValue *sent = survey_sent(step, k);
            is_renewed |= sent->giver == need &&
                          (!sent->is_secret || !need->step->is_write || step->is_logout);
        }
        if (is_renewed)
            plan_add(plan, need, PURPOSE_RENEWAL, variation);
    }
}

static void plan_variation(GArray *plan, GHashTable *played, Variation *variation) {
    const SurveyStep *step = variation->step;
    size_t anchor = variation_anchor(variation);
    if (!variation->serial && needs_own_name(variation))
        variation->serial = 1 + ++step->survey->last_serial;
    plan_setup(plan, played, variation);
    plan_add(plan, step, PURPOSE_VARIED, variation);
    g_autoptr(GPtrArray) reads =
        variation->is_write && !variation->again ? read_backs_of(step, anchor) : g_ptr_array_new();
    for (guint i = 0; i < reads->len; i++)
        plan_add(plan, reads->pdata[i], PURPOSE_READ_BACK, variation);
    if ((variation->is_write || step->is_logout) && anchor == step->position)
        plan_renewal(plan, variation);
}

static GArray *plan_batch(const GPtrArray *variations) {
    g_autoptr(GPtrArray) sorted = g_ptr_array_copy((GPtrArray *)variations, NULL, NULL);
    g_ptr_array_sort(sorted, by_anchor);
    const Survey *survey = ((Variation *)sorted->pdata[0])->step->survey;
    g_autoptr(GHashTable) played = g_hash_table_new(NULL, NULL);
    GArray *plan = plan_new();
    for (size_t position = 0, next = 0; next < sorted->len; position++) {
        bool is_varied = false;
        for (; next < sorted->len && variation_anchor(sorted->pdata[next]) == position; next++) {
            plan_variation(plan, played, sorted->pdata[next]);
            is_varied = true;
        }
        const SurveyStep *step = &survey->steps[position];
        if (position < survey->count && !step->obstacle &&
            (is_varied || step->is_giver || step->step->is_write || step->is_logout) &&
            g_hash_table_add(played, (void *)step))
            plan_add(plan, step, PURPOSE_RECORDED, NULL);
    }
    return plan;
}

static bool has_stopped_working(const PlannedStep *planned, int status) {
    return planned->purpose == PURPOSE_RECORDED && status_is_success(planned->step->status) &&
           status != planned->step->status && !planned->step->is_unsteady;
}

static bool has_changed_state(const PlannedStep *planned, int status) {
    return planned->purpose == PURPOSE_VARIED && status_is_success(status) &&
           (planned->variation->is_write || planned->step->is_logout);
}

typedef struct {
    const GArray *plan;
    BatchOptions options;
    int64_t start_us;
    int64_t up_us;
    bool was_accepted; // the latest variation
    bool has_changed;  // the server's state, by any
    unsigned failures_in_a_row;
    bool has_ended;
} BatchGate;

static bool is_out_of_time(const BatchGate *gate) {
    int64_t now_us = g_get_monotonic_time();
    return gate->options.end_us && now_us > gate->up_us + gate->options.least_us &&
           gate->start_us + gate->options.plays * (now_us - gate->start_us) > gate->options.end_us;
}

static void note_answer(BatchGate *gate, const PlannedStep *planned, const StepResult *result) {
    if (planned->purpose == PURPOSE_VARIED)
        gate->was_accepted = status_is_success(result->status);
    gate->has_changed |= has_changed_state(planned, result->status);
    if (planned->purpose == PURPOSE_RECORDED && status_is_success(planned->step->status))
        gate->failures_in_a_row = gate->has_changed && has_stopped_working(planned, result->status)
                                      ? gate->failures_in_a_row + 1
                                      : 0;
    gate->has_ended |=
        ending_shows_failure(result->ending) || gate->failures_in_a_row >= MOST_FAILURES_IN_A_ROW;
}

static bool needs_answer_of(const SurveyStep *read, const SurveyStep *write) {
    for (guint i = 0; i < read->sent->len; i++) {
        if (survey_sent(read, i)->giver == write)
            return true;
    }
    return false;
}

static bool is_wanted(const Run *run, size_t position, void *context) {
    BatchGate *gate = context;
    const PlannedStep *planned = plan_step(gate->plan, position);
    gate->up_us = gate->up_us ?: g_get_monotonic_time();
    if (position && run->results[position - 1].ending != ENDING_NOT_SENT)
        note_answer(gate, planned - 1, &run->results[position - 1]);
    gate->has_ended |= planned->purpose != PURPOSE_READ_BACK && is_out_of_time(gate);
    bool needs_success = planned->purpose == PURPOSE_RENEWAL ||
                         (planned->purpose == PURPOSE_READ_BACK &&
                          needs_answer_of(planned->step, planned->variation->step));
    return !gate->has_ended && (gate->was_accepted || !needs_success);
}

// An earlier variation took the name, or used up the token. Those that then got the same answer as
// the recorded step does have told nothing.
static void retry_masked(const Sequence *sequence, size_t control, size_t first_change) {
    for (size_t i = control; i-- > first_change + 1 && plan_step(sequence->steps, i)->variation;) {
        const PlannedStep *planned = plan_step(sequence->steps, i);
        if (planned->purpose == PURPOSE_VARIED &&
            planned->step == plan_step(sequence->steps, control)->step &&
            sequence_status(sequence, i) == sequence_status(sequence, control))
            variation_retry(planned->variation, MOST_MASKINGS);
    }
}

static SurveyStep *own_step(const PlannedStep *planned) {
    return &planned->step->survey->steps[planned->step->position];
}

static void settle(const Sequence *sequence) {
    size_t first_change = SIZE_MAX;
    const PlannedStep *last_change = NULL;
    const PlannedStep *failing_change = NULL; // the last change before these failures
    unsigned failures_in_a_row = 0;
    for (size_t i = 0; i < sequence->steps->len; i++) {
        const PlannedStep *planned = plan_step(sequence->steps, i);
        int status = sequence_status(sequence, i);
        if (planned->purpose == PURPOSE_VARIED) {
            planned->variation->is_done = planned->variation->was_asked = true;
            planned->variation->status = status;
            planned->variation->elapsed_us =
                step_result_elapsed_us(&sequence->recording->answers->results[i]);
            own_step(planned)->takes_other_name |= planned->variation->serial &&
                                                   !planned->variation->edit_count &&
                                                   status == planned->step->status;
        }
        if (has_changed_state(planned, status)) {
            first_change = MIN(first_change, i);
            last_change = planned;
        }
        bool has_failed = has_stopped_working(planned, status);
        if (has_failed && !last_change) {
            own_step(planned)->is_unsteady = true;
        } else if (has_failed) {
            retry_masked(sequence, i, first_change);
            own_step(planned)->is_once |= last_change->step == planned->step;
            failing_change = failures_in_a_row++ ? failing_change : last_change;
            own_step(failing_change)->spoils |= failures_in_a_row >= MOST_FAILURES_IN_A_ROW;
        } else if (planned->purpose == PURPOSE_RECORDED &&
                   status_is_success(planned->step->status)) {
            failures_in_a_row = 0;
        }
    }
}

Sequence *batch_record(SharedCheck *shared, const GPtrArray *variations, BatchOptions options,
                       GError **error) {
    g_autoptr(GArray) plan = plan_batch(variations);
    BatchGate gate = {plan, options, .start_us = g_get_monotonic_time()};
    options.sequence.gate = (StepGate){is_wanted, &gate};
    Sequence *sequence = sequence_record(shared, plan, options.sequence, error);
    if (!sequence)
        return NULL;
    settle(sequence);
    Variation *fatal = sequence->failure ? sequence->failed.variation : NULL;
    if (fatal)
        fatal->is_done = fatal->was_asked = fatal->breaks_hosts = true;
    else if (sequence->failure)
        own_step(&sequence->failed)->obstacle = "the old server fails at it";
    return sequence;
}
