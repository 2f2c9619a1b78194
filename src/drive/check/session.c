#include "drive/check/session.h"

#include "analyse/baseline/learn.h"
#include "analyse/compare/drift.h"
#include "core/base/terminal.h"
#include "drive/check/drift_cause.h"
#include "drive/check/hide.h"
#include "drive/player/supplied.h"
#include "sanitise/redact/given.h"

enum {
    REPLAY_TOLERANCE_S = 60
};

bool session_open(CheckSession *session, const GPtrArray *scripts, GError **error) {
    session->compare_rules = compare_rules_new(session->rules, error);
    if (!session->compare_rules ||
        !(session->given =
              given_secrets_read(&session->arena, session->play.dir, session->secrets, error)))
        return false;
    session->play.aws_key = secrets_aws_key(session->given);
    session->play.max_decompressed = session->rules->max_decompressed;
    session->play.sends_own_address = session->is_check;
    secrets_supply((Script **)scripts->pdata, scripts->len, session->given);
    session->replays = replays_folder_open(session->play.dir, error);
    return session->replays != NULL;
}

void session_clear(CheckSession *session) {
    g_clear_pointer(&session->compare_rules, compare_rules_free);
    g_clear_pointer(&session->given, g_array_unref);
    g_clear_pointer(&session->replays, replays_folder_close);
    arena_clear(&session->arena);
}

Verdict *session_verdict(const CheckSession *session, const char *expected_name,
                         const char *actual_name) {
    Verdict *verdict = verdict_new(expected_name, actual_name);
    verdict->strict = session->strict;
    verdict->is_check = session->is_check;
    return verdict;
}

void session_end_verdict(const CheckSession *session, const GPtrArray *scripts, Verdict *verdict) {
    compare_rules_list_unused(session->compare_rules, verdict->unused_rules);
    for (guint i = 0; i < scripts->len; i++)
        verdict->skipped += ((const Script *)scripts->pdata[i])->skipped;
}

static size_t count_strays(const Recording *recording, const Run *run) {
    size_t count = 0;
    for (size_t i = 0; i < run->count; i++)
        count += run->results[i].status != recording->answers->results[i].status;
    return count;
}

void expected_learn(Expected *expected, const CheckSession *session, const Script *script,
                    const Recording *recording, const GPtrArray *old, bool is_recording,
                    Baseline *baseline) {
    *expected = (Expected){session, script, .baseline = baseline};
    for (guint i = 0; i < old->len; i++) {
        if (!i || count_strays(recording, old->pdata[i]) < count_strays(recording, expected->old))
            expected->old = old->pdata[i];
    }
    Samples *samples = &expected->samples;
    if (is_recording || !expected->old)
        samples->runs[samples->count++] = recording->answers;
    if (expected->old)
        samples->runs[samples->count++] = expected->old;
    for (guint i = 0; i < old->len; i++) {
        if (old->pdata[i] != expected->old)
            samples->runs[samples->count++] = old->pdata[i];
    }
    if (samples->runs[0] != recording->answers)
        samples->runs[samples->recorded = samples->count++] = recording->answers;
    expected->timeline = timeline_new(samples, session->is_check ? 0 : REPLAY_TOLERANCE_S);
    expected->reference = (Reference){recording, expected->timeline, session->compare_rules,
                                      session->rules->max_decompressed, session->keep_details};
    expected->baseline = baseline ?: baseline_learn(&expected->reference);
    // Learning rules from a lone host reports each of its differences, drift or not.
    if (expected->old && (session->is_check || !is_recording))
        expected->drift = drift_find(&expected->reference, expected->old);
}

void expected_clear(Expected *expected) {
    g_clear_pointer(&expected->timeline, timeline_free);
    g_clear_pointer(&expected->baseline, baseline_free);
    g_clear_pointer(&expected->drift, verdict_free);
}

CompareOptions expected_options(const Expected *expected, const StepRole *roles) {
    const CheckSession *session = expected->session;
    return (CompareOptions){&expected->reference, expected->baseline,    expected->drift,
                            session->is_check,    session->keep_details, .roles = roles};
}

Verdict *expected_compare(const Expected *expected, const Run *run, const StepRole *roles) {
    CompareOptions options = expected_options(expected, roles);
    return compare_run(&options, run);
}

void expected_learn_secrets(const Expected *expected, const GPtrArray *runs) {
    const Recording *recording = expected->reference.recording;
    Redactor *redactor = expected->script->redactor;
    size_t limit = expected->reference.limit;
    for (guint i = 0; i < runs->len; i++) {
        if (runs->pdata[i] != expected->searched)
            hide_learn_secrets(redactor, recording, runs->pdata[i], limit);
    }
    for (size_t s = 0; s < expected->samples.count; s++) {
        const Run *run = expected->samples.runs[s];
        // A baseline that is written down holds values of every run, and a verdict those of one.
        if (s != expected->samples.recorded &&
            (run == expected->old || !expected->samples.recorded) &&
            !g_ptr_array_find((GPtrArray *)runs, run, NULL))
            hide_learn_secrets(redactor, recording, run, limit);
    }
}

// A trace holds values of every run. Their secrets are learnt last, so that the other reports are
// the same with and without a page.
static void hide_in_samples(const Expected *expected, Verdict *verdict) {
    Redactor *redactor = expected->script->redactor;
    for (size_t s = 0; s < expected->samples.count; s++) {
        if (s != expected->samples.recorded && expected->samples.runs[s] != expected->old)
            hide_learn_secrets(redactor, expected->reference.recording, expected->samples.runs[s],
                               expected->reference.limit);
    }
    hide_in_traces(verdict, redactor);
}

void expected_finish(Expected *expected, Verdict *verdict, const GPtrArray *runs) {
    const Recording *recording = expected->reference.recording;
    Redactor *redactor = expected->script->redactor;
    expected_learn_secrets(expected, runs);
    if (expected->drift) {
        drift_explain(expected->drift, recording, expected->old, redactor,
                      expected->session->play.aws_key.ptr != NULL);
        for (guint i = 0; i < expected->drift->differences->len; i++) {
            const Difference *drift = difference_at(expected->drift->differences, i);
            if (verdict_find(verdict, drift->index)->role != STEP_LEFT_OUT)
                g_array_append_vals(verdict->drift, drift, 1);
        }
        g_ptr_array_add(verdict->parts, g_steal_pointer(&expected->drift));
    } else {
        drift_explain_missing_secrets(verdict, recording, runs->pdata[0], redactor,
                                      expected->session->play.aws_key.ptr != NULL);
    }
    if (expected->session->keep_details)
        hide_keep_transactions(verdict, redactor, expected->samples.runs[0],
                               !expected->samples.recorded, runs->pdata[0]);
    verdict_keep_chosen_outcomes(verdict);
    hide_in_verdict(verdict, redactor);
    if (expected->session->keep_details)
        hide_in_samples(expected, verdict);
}
