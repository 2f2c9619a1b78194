#include "drive/explore/confirm.h"

#include "core/base/error.h"
#include "drive/check/workers.h"

enum {
    SHORT_SEQUENCE = 8,
    NO_TURN = 99
};

typedef struct {
    SharedCheck *shared;
    Suspects *suspects;
    GError *error; // the first, after which nothing begins
} Confirmation;

static bool is_about_status(const Suspect *suspect) {
    return suspect->statuses[0] != suspect->statuses[1];
}

static void plan_needs(GArray *plan, const GPtrArray *needs) {
    for (guint i = 0; i < needs->len; i++)
        plan_add(plan, needs->pdata[i], PURPOSE_RECORDED, NULL);
}

static void add_needs_of(GPtrArray *needs, const SurveyStep *step, const SurveyStep *except) {
    steps_add_with_needs(needs, step->maker == except ? NULL : step->maker);
    for (guint i = 0; i < step->sent->len; i++)
        steps_add_with_needs(
            needs, survey_sent(step, i)->giver == except ? NULL : survey_sent(step, i)->giver);
}

// The variation that is blamed and the step that differed, after what those two need.
static GArray *plan_short(const Suspect *suspect, bool with_writes) {
    const PlannedStep *first = plan_step(suspect->plan, suspect->first);
    const PlannedStep *last = plan_step(suspect->plan, suspect->plan->len - 1);
    const Variation *variation = first->purpose == PURPOSE_VARIED ? first->variation : NULL;
    g_autoptr(GPtrArray) needs = g_ptr_array_new();
    if (variation)
        variation_add_needs(needs, variation);
    if (last->purpose != PURPOSE_VARIED)
        add_needs_of(needs, last->step,
                     variation && last->purpose == PURPOSE_READ_BACK ? variation->step : NULL);
    for (const PlannedStep *before = plan_step(suspect->plan, 0); with_writes && before < first;
         before++) {
        if (before->purpose == PURPOSE_RECORDED &&
            (before->step->step->is_write || before->step->is_giver || before->step->is_logout))
            steps_add_with_needs(needs, before->step);
    }
    GArray *plan = plan_new();
    plan_needs(plan, needs);
    g_ptr_array_set_size(needs, 0);
    steps_add_with_needs(needs, variation ? variation->again : NULL);
    plan_needs(plan, needs);
    if (first != last)
        g_array_append_vals(plan, first, 1);
    return g_array_append_vals(plan, last, 1);
}

static bool has_mark(const Suspect *suspect, const GArray *differences, uint64_t index) {
    for (guint i = 0; i < differences->len; i++) {
        const Difference *difference = difference_at(differences, i);
        if (difference->index == index &&
            g_hash_table_contains(suspect->marks, difference_mark(difference)))
            return true;
    }
    return false;
}

// It must be the last step's own, and not follow from another status before it.
static bool shows(const Suspect *suspect, const Verdict *verdict) {
    const Outcome *last = verdict_outcome(verdict, verdict->outcomes->len - 1);
    for (const Outcome *before = verdict_outcome(verdict, 0); before < last; before++) {
        if (outcome_differs_in_status(verdict, before))
            return false;
    }
    return !verdict->drift->len && last->status == suspect->statuses[1] &&
           has_mark(suspect, verdict->differences, last->index);
}

// NULL, perhaps with no error, unless the old server ends it as it did in the batch.
static Sequence *record(Confirmation *confirmation, const Suspect *suspect, const GArray *plan,
                        const char *status, GError **error) {
    SharedCheck *shared = confirmation->shared;
    g_autoptr(Sequence) sequence =
        check_is_in_time(shared, error)
            ? sequence_record(
                  shared, plan,
                  (SequenceOptions){{trial_goes_on, &(TrialRun){shared, false}}, .status = status},
                  error)
            : NULL;
    return sequence && check_is_in_time(shared, error) && sequence->steps->len == plan->len &&
                   sequence_status(sequence, plan->len - 1) == suspect->statuses[0]
               ? g_steal_pointer(&sequence)
               : NULL;
}

static void keep_example(Suspect *suspect, Sequence *sequence, Verdict *verdict,
                         SuspectState state) {
    g_clear_pointer(&suspect->verdict, verdict_free);
    g_clear_pointer(&suspect->sequence, sequence_free);
    suspect->sequence = sequence;
    suspect->verdict = verdict;
    suspect->state = state;
}

// A status needs no baseline. Anything else gets a quick look first, since most such suspects are
// noise that two samples had in common.
static void try_plan(Confirmation *confirmation, Suspect *suspect, const GArray *plan,
                     GError **error) {
    SharedCheck *shared = confirmation->shared;
    g_autoptr(Sequence) sequence = record(confirmation, suspect, plan, "confirming", error);
    if (!sequence)
        return;
    g_autoptr(Verdict) quick =
        is_about_status(suspect) ? NULL : sequence_check(shared, sequence, 1, true, error);
    if (!is_about_status(suspect) && !(quick && shows(suspect, quick)))
        return;
    g_autoptr(Verdict) verdict =
        sequence_check(shared, sequence, is_about_status(suspect) ? 0 : DEFAULT_RUNS, false, error);
    if (verdict && shows(suspect, verdict))
        keep_example(suspect, g_steal_pointer(&sequence), g_steal_pointer(&verdict),
                     SUSPECT_CONFIRMED);
    else if (verdict && has_mark(suspect, verdict->unstable, plan->len))
        keep_example(suspect, g_steal_pointer(&sequence), g_steal_pointer(&verdict),
                     SUSPECT_UNSTABLE);
    else if (verdict && quick)
        suspect->state = SUSPECT_DISMISSED; // more samples have explained it
}

static void confirm(Confirmation *confirmation, Suspect *suspect, GError **error) {
    SuspectState state = suspect->state;
    g_autoptr(GArray) shorter =
        state == SUSPECT_UNTRIED ? plan_new() : plan_short(suspect, state == SUSPECT_WITH_BATCH);
    g_autoptr(GArray) plan = state == SUSPECT_WITH_BATCH
                                 ? g_array_ref(suspect->plan)
                                 : plan_short(suspect, state == SUSPECT_WITH_WRITES);
    if (plan->len > shorter->len)
        try_plan(confirmation, suspect, plan, error);
    if (!*error && suspect->state == state)
        suspect->state = state == SUSPECT_UNTRIED ? SUSPECT_WITH_WRITES
                         : state == SUSPECT_WITH_WRITES && !suspect->is_doubtful
                             ? SUSPECT_WITH_BATCH
                             : SUSPECT_DISMISSED;
}

static bool sends_secret_of(const PlannedStep *planned, const SurveyStep *giver) {
    const Variation *variation = planned->purpose == PURPOSE_VARIED ? planned->variation : NULL;
    g_autoptr(GPtrArray) needs = g_ptr_array_new();
    if (variation)
        variation_add_needs(needs, variation);
    const NeededValue *sent;
    for (guint i = 0; (sent = variation_sent(planned->step, variation, i)); i++) {
        if (sent->is_secret && sent->giver == giver)
            return !variation || g_ptr_array_find(needs, giver, NULL);
    }
    return false;
}

// Without its login, a request has a token of an earlier run. Only the old server might take that.
static bool leaves_stale_token(const GArray *steps, guint start, guint count) {
    for (guint gone = start; gone < start + count; gone++) {
        const SurveyStep *giver = plan_step(steps, gone)->step;
        for (guint i = 0; giver->is_giver && i < steps->len; i++) {
            bool stays = i < start || i >= start + count;
            if (stays && plan_step(steps, i)->step == giver)
                break;
            if (stays && sends_secret_of(plan_step(steps, i), giver))
                return true;
        }
    }
    return false;
}

// Takes over the plan, and returns whether it shows the same.
static bool try_instead(Confirmation *confirmation, Suspect *suspect, GArray *simpler,
                        GError **error) {
    g_autoptr(GArray) plan = simpler;
    g_autoptr(Sequence) sequence = record(confirmation, suspect, plan, "shrinking", error);
    g_autoptr(Verdict) verdict = sequence ? sequence_check(confirmation->shared, sequence,
                                                           !is_about_status(suspect), true, error)
                                          : NULL;
    if (!verdict || !shows(suspect, verdict))
        return false;
    keep_example(suspect, g_steal_pointer(&sequence), g_steal_pointer(&verdict), SUSPECT_CONFIRMED);
    return true;
}

// `part` is NULL for the step as it was recorded.
static bool try_part(Confirmation *confirmation, Suspect *suspect, guint position, Variation *part,
                     GError **error) {
    GArray *plan = g_array_copy(suspect->sequence->steps);
    *plan_step(plan, position) = (PlannedStep){plan_step(plan, position)->step,
                                               part ? PURPOSE_VARIED : PURPOSE_RECORDED, part};
    return try_instead(confirmation, suspect, plan, error);
}

// The step may do as well without its edits, or with half of them.
static void simplify(Confirmation *confirmation, Suspect *suspect, guint position, GError **error) {
    const PlannedStep *planned = plan_step(suspect->sequence->steps, position);
    Variation *variation = planned->purpose == PURPOSE_VARIED ? planned->variation : NULL;
    bool is_like_recorded = sequence_status(suspect->sequence, position) == planned->step->status;
    if (!variation || (variation->edit_count && is_like_recorded &&
                       position + 1 < suspect->sequence->steps->len &&
                       try_part(confirmation, suspect, position, NULL, error)))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(variation->parts) && variation->parts[i] && !*error; i++) {
        if (try_part(confirmation, suspect, position, variation->parts[i], error)) {
            simplify(confirmation, suspect, position, error);
            return;
        }
    }
}

// Leaves out ever smaller runs of steps. It goes from the end, since a step is free to go only
// once those that needed it have gone.
static void shrink(Confirmation *confirmation, Suspect *suspect, GError **error) {
    for (guint size = suspect->sequence->steps->len - 1; size && !*error;
         size = size > SHORT_SEQUENCE ? size / 2 : size > 1) {
        for (guint end = suspect->sequence->steps->len - 1; end && !*error; end -= MIN(end, size)) {
            GArray *steps = suspect->sequence->steps;
            guint count = MIN(end, size);
            if (!leaves_stale_token(steps, end - count, count))
                try_instead(confirmation, suspect,
                            g_array_remove_range(g_array_copy(steps), end - count, count), error);
        }
    }
    for (guint i = 0; i < suspect->sequence->steps->len && !*error; i++)
        simplify(confirmation, suspect, i, error);
    suspect->state = SUSPECT_SHRUNK;
}

bool suspect_is_open(const Suspect *suspect) {
    return suspect->state < SUSPECT_WITH_BATCH &&
           (!suspect->fallback_for || suspect->fallback_for->state == SUSPECT_DISMISSED);
}

// Lower goes first.
static unsigned turn_of(const Suspect *suspect) {
    bool leads = suspect->leads && !suspect->is_doubtful;
    if (suspect->is_taken || suspect->state > SUSPECT_CONFIRMED ||
        (suspect->fallback_for && suspect->fallback_for->state != SUSPECT_DISMISSED))
        return NO_TURN;
    if (suspect->state == SUSPECT_CONFIRMED)
        return suspect->sequence->steps->len > SHORT_SEQUENCE ? 0 : 3;
    return suspect->state == SUSPECT_WITH_BATCH ? 5 : leads ? 1 : suspect->leads ? 2 : 4;
}

static Suspect *next_suspect(const Suspects *suspects) {
    Suspect *best = NULL;
    for (guint i = 0; i < suspects->all->len; i++) {
        Suspect *suspect = suspects->all->pdata[i];
        unsigned turn = turn_of(suspect);
        if (turn != NO_TURN && (!best || turn < turn_of(best) ||
                                (turn == turn_of(best) && suspect->severity < best->severity)))
            best = suspect;
    }
    return best;
}

static void *work(void *context) {
    Confirmation *confirmation = context;
    pthread_mutex_lock(&confirmation->shared->lock);
    for (Suspect *suspect;
         !confirmation->error && (suspect = next_suspect(confirmation->suspects));) {
        GError *error = NULL;
        suspect->is_taken = true;
        (suspect->state == SUSPECT_CONFIRMED ? shrink : confirm)(confirmation, suspect, &error);
        suspect->is_taken = false;
        confirmation->error = confirmation->error ?: g_steal_pointer(&error);
        g_clear_error(&error);
    }
    pthread_mutex_unlock(&confirmation->shared->lock);
    return NULL;
}

bool suspects_confirm(SharedCheck *shared, Suspects *suspects, size_t jobs, GError **error) {
    Confirmation confirmation = {shared, suspects, NULL};
    workers_run(shared->session->rules, true, MIN(jobs, suspects->all->len), work, &confirmation);
    if (g_error_matches(confirmation.error, OFCAP_ERROR, OFCAP_ERROR_LATE))
        g_clear_error(&confirmation.error);
    if (confirmation.error)
        g_propagate_error(error, confirmation.error);
    return !confirmation.error;
}
