#include "drive/explore/surveying.h"

#include "drive/check/host_output.h"
#include "drive/check/pace.h"
#include "drive/explore/sequence.h"

static Run *play(SharedCheck *shared, ChosenRecording chosen, const int64_t *pauses_us,
                 GError **error) {
    Playing playing = {chosen.script,
                       chosen.recording,
                       .pauses_us = pauses_us,
                       .status = chosen.recording->name,
                       .gate = {trial_goes_on, &(TrialRun){shared, false}},
                       .keeps_no_capture = true};
    g_autoptr(Run) run = play_to_fresh_host(shared, rules_host(shared->session->rules, "old"),
                                            &playing, NULL, error);

    host_output_hide_in_error(chosen.script->redactor, error);
    return run && check_is_in_time(shared, error) ? g_steal_pointer(&run) : NULL;
}

static bool has_other_status(const Recording *recording, const Run *run, size_t position) {
    const Step *step = &recording->steps[position];
    return step->is_sendable && step->was_answered &&
           run->results[position].status != recording->answers->results[position].status;
}

static bool has_any_other_status(const Recording *recording, const Run *run) {
    for (size_t i = 0; i < run->count; i++) {
        if (has_other_status(recording, run, i))
            return true;
    }
    return false;
}

// A step drifts only if it does in both runs.
static Verdict *find_drift(const CheckSession *session, ChosenRecording chosen,
                           const GPtrArray *runs) {
    g_auto(Expected) expected = {0};
    expected_learn(&expected, session, chosen.script, chosen.recording, runs, false, NULL);
    g_autoptr(Verdict) verdict = expected_compare(&expected, expected.old, NULL);
    expected_finish(&expected, verdict, runs);
    for (guint i = 0; i < verdict->drift->len; i++) {
        if (difference_is_about_status(difference_at(verdict->drift, i)))
            return g_steal_pointer(&verdict);
    }
    return NULL;
}

// The recorded pauses cost time at every start, so they are kept only where a step needs them.
Survey *survey_recording(SharedCheck *shared, ChosenRecording chosen, uint64_t first_index,
                         Verdict **drift, GError **error) {
    const CheckSession *session = shared->session;
    const Recording *recording = chosen.recording;
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    g_autofree int64_t *pauses_us = pace_of_run(recording, 0);
    Run *run = NULL;
    do {
        if (!(run = play(shared, chosen, runs->len ? pauses_us : NULL, error)))
            return NULL;
        g_ptr_array_add(runs, run);
    } while (runs->len < 2 && has_any_other_status(recording, run));
    if (has_any_other_status(recording, run) && (*drift = find_drift(session, chosen, runs)))
        return NULL;
    g_autoptr(GPtrArray) scripts = g_ptr_array_new();
    g_ptr_array_add(scripts, (void *)chosen.script);
    Survey *survey = survey_new(script_of_run(recording, run, run->count, first_index,
                                              redactor_of_run(session, scripts, recording, run)),
                                session->rules);
    int64_t pause_us = 0;
    for (size_t i = 0, sent = 0; i < run->count; i++) {
        g_autoptr(Transaction) transaction = run_transaction(run, i);
        pause_us = pauses_us[i] ?: pause_us;
        if (transaction && has_other_status(recording, runs->pdata[0], i)) {
            survey->steps[sent].pause_us = pause_us;
            pause_us = 0;
        }
        sent += transaction != NULL;
    }
    return survey;
}
