// Steps of surveys, some of them varied, are sent to a fresh old server. What it was sent and
// answered is then a recording like any other, which the engine of `check` can judge.
#pragma once

#include "drive/check/recording_check.h"
#include "drive/explore/variation.h"

typedef enum {
    PURPOSE_RECORDED, // in its own place and as it was recorded
    PURPOSE_SETUP,    // for the variation that follows
    PURPOSE_VARIED,
    PURPOSE_READ_BACK,
    PURPOSE_RENEWAL // makes again what the variation before may have used up
} Purpose;

typedef struct {
    const SurveyStep *step;
    Purpose purpose;
    Variation *variation; // that it serves; NULL with PURPOSE_RECORDED
} PlannedStep;

typedef struct {
    GArray *steps;  // of PlannedStep: those that were sent, by their positions in `recording`
    Script *script; // with a redactor of its own
    const Recording *recording; // NULL if nothing was answered
    char *failure;              // how the old server hung or ended; or NULL
    PlannedStep failed;         // where it did
    char *capture;              // the path of a recording that was saved
} Sequence;

typedef struct {
    StepGate gate;
    const char *status; // for a terminal
    const char *name;   // saves it as a recording; may be NULL
} SequenceOptions;

static inline GArray *plan_new(void) {
    return g_array_new(FALSE, FALSE, sizeof(PlannedStep));
}

static inline PlannedStep *plan_step(const GArray *plan, size_t position) {
    return &g_array_index(plan, PlannedStep, position);
}

static inline void plan_add(GArray *plan, const SurveyStep *step, Purpose purpose,
                            Variation *variation) {
    g_array_append_val(plan, ((PlannedStep){step, purpose, variation}));
}

// These two are called with the lock held, as recording_check is. The plan is not empty.
Sequence *sequence_record(SharedCheck *shared, const GArray *plan, SequenceOptions options,
                          GError **error);
Verdict *sequence_check(SharedCheck *shared, const Sequence *sequence, size_t runs,
                        bool only_suspects, GError **error);

void sequence_free(Sequence *sequence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sequence, sequence_free)

// The old server's; 0 without an answer.
static inline int sequence_status(const Sequence *sequence, size_t position) {
    return sequence->recording->answers->results[position].status;
}

// A redactor that knows the secrets of a run of `played`, and those of the scripts that it was made
// from. The caller owns it.
Redactor *redactor_of_run(const CheckSession *session, const GPtrArray *scripts,
                          const Recording *played, const Run *run);
