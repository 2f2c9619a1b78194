#include "drive/check/recording_check.h"

#include "analyse/baseline/failed_runs.h"
#include "core/base/error.h"
#include "core/base/terminal.h"
#include "drive/check/accept.h"
#include "drive/check/accept_new.h"
#include "drive/check/host_output.h"
#include "drive/check/kept_runs.h"
#include "drive/check/pace.h"
#include "drive/check/selection.h"

enum {
    CONFIRMING_RUNS = 2,
    MOST_WIDENINGS = 10,        // runs that are kept beyond those asked for
    ANOTHER_SECOND_US = 1100000 // so that a clock is not accepted as a constant
};

typedef struct {
    SharedCheck *shared;
    CheckMethod method;
    const CheckSession *session;
    const Script *script;
    const Recording *recording;
    const HostConfig *old;
    const HostConfig *new;
    const StepRole *roles; // of the runs at hand
    KeptRuns kept;
    Verdict *carried; // takes the rewrite's substitutions
    GPtrArray *old_runs;
    GPtrArray *new_runs;
    char *traffic; // the capture of the rewrite's first run
    Span ending;   // of the rewrite in that run, in a trial
    Expected expected;
    GHashTable *missed[2]; // by the old server and by the rewrite; see MessagePace
} RecordingCheck;

static void wait_unlocked(RecordingCheck *check, int64_t wait_us) {
    pthread_mutex_unlock(&check->shared->lock);
    g_usleep((gulong)wait_us);
    pthread_mutex_lock(&check->shared->lock);
}

Run *play_to_fresh_host(SharedCheck *shared, const HostConfig *config, Playing *playing,
                        char **ending, GError **error) {
    const CheckSession *session = shared->session;
    pthread_mutex_unlock(&shared->lock);
    Host *host = host_start(config, session->play.dir, &session->play.tls, error);
    playing->host = host;
    playing->address = host ? host->address : NULL;
    Run *run = host ? player_play(&session->play, playing, error) : NULL;
    g_autofree char *own = host ? host_output_ending(host, playing->recording, run) : NULL;
    pthread_mutex_lock(&shared->lock);
    if (ending) {
        *ending = g_steal_pointer(&own);
    } else if (own) {
        host_output_warn_of_run(playing, run, own, session->rules->max_decompressed);
    }
    pthread_mutex_unlock(&shared->lock);
    host_stop(host);
    pthread_mutex_lock(&shared->lock);
    return run;
}

bool check_is_in_time(const SharedCheck *shared, GError **error) {
    if (!shared->deadline_us || g_get_monotonic_time() <= shared->deadline_us)
        return true;
    g_set_error_literal(error, OFCAP_ERROR, OFCAP_ERROR_LATE, "the time is up");
    return false;
}

bool trial_goes_on(const Run *run, size_t position, void *context) {
    TrialRun *trial = context;
    trial->has_ended |= !check_is_in_time(trial->shared, NULL) ||
                        (position && !run->results[position - 1].status &&
                         ending_shows_failure(run->results[position - 1].ending));
    return !trial->has_ended;
}

// Takes over the pauses, and adds the run to `runs`.
static bool play(RecordingCheck *check, const HostConfig *config, const StepRole *roles,
                 int64_t *pauses_us, MessagePace pace, GPtrArray *runs, GError **error) {
    pace.missed = check->missed[config != check->old];
    g_assert(config);
    g_autofree int64_t *pauses = pauses_us;
    for (size_t i = check->recording->count; i-- > 0 && step_role(roles, i) == STEP_LEFT_OUT;)
        pauses[i] = 0;
    g_autofree char *status =
        g_strdup_printf("%s, run %u of %s", check->recording->name, runs->len + 1, config->name);
    bool is_trial = check->method.is_trial;
    bool is_first_of_new = runs == check->new_runs && !runs->len;
    bool warns = !is_trial && (config == check->old || is_first_of_new);
    Playing playing = {check->script,
                       check->recording,
                       .pauses_us = pauses,
                       .roles = roles,
                       .substitutions = is_first_of_new ? check->carried->substitutions : NULL,
                       .arena = &check->carried->arena,
                       .status = status,
                       .pace = pace,
                       .gate = {is_trial ? trial_goes_on : NULL, &(TrialRun){check->shared, false}},
                       .keeps_no_capture = is_trial};
    g_autofree char *ending = NULL;
    Run *run = play_to_fresh_host(check->shared, config, &playing, warns ? NULL : &ending, error);

    if (is_first_of_new)
        check->ending = arena_copy(&check->carried->arena, span_of_string(ending));
    g_free(is_first_of_new ? check->traffic : playing.kept);
    check->traffic = is_first_of_new ? playing.kept : check->traffic;
    if (run)
        g_ptr_array_add(runs, run);
    return run && check_is_in_time(check->shared, error);
}

static bool play_new(RecordingCheck *check, GError **error) {
    if (!check->new_runs->len)
        g_array_set_size(check->carried->substitutions, 0);
    return play(check, check->new, check->roles, pace_of_run(check->recording, 0),
                message_pace_of_run(0), check->new_runs, error);
}

// If all of them failed, that is drift. One that was kept waiting may only have timed a session
// out, so it counts only after another.
static void warn_of_failed_runs(const RecordingCheck *check) {
    guint count = 0;
    size_t first = check->recording->count;
    for (guint i = 0; i < check->old_runs->len; i++) {
        const Run *run = check->old_runs->pdata[i];
        size_t position = run_failure_position(check->recording, run);
        if (position == run->count || (run->host.was_kept_waiting && !count))
            continue;
        count++;
        first = MIN(first, position);
    }
    if (count && count < check->old_runs->len)
        terminal_warn("in %u of %u runs the old server failed at transaction %" G_GUINT64_FORMAT
                      " or after, and later requests needed that answer, so the rewrite is held to "
                      "the other runs; if the server was still starting, choose a 'ready' path "
                      "that answers later",
                      count, check->old_runs->len, check->recording->steps[first].index);
}

static bool play_old(RecordingCheck *check, GError **error) {
    CheckMethod method = check->method;
    g_ptr_array_set_size(check->old_runs, 0);
    if (!check->shared->has_told_of_learning && !method.is_trial)
        terminal_say("Learning from %zu run%s of the old server, which are kept for the next check",
                     method.runs, plural(method.runs));
    check->shared->has_told_of_learning = true;
    for (size_t i = 0; i < method.runs; i++) {
        // A baseline that is written down cannot be widened later.
        int64_t wait_us = method.learn && i + 1 == method.runs
                              ? pace_until_another_minute(check->recording, g_get_real_time())
                              : 0;
        if (wait_us) {
            terminal_say("Waiting for the next minute, since the answers show the time of day");
            wait_unlocked(check, wait_us);
        }
        size_t number = method.is_trial ? 0 : i;
        if (!play(check, check->old, NULL, pace_of_run(check->recording, number),
                  message_pace_of_run(number), check->old_runs, error))
            return false;
    }
    if (!method.is_trial)
        warn_of_failed_runs(check);
    return true;
}

static void learn(RecordingCheck *check, bool is_for_file, Baseline *baseline) {
    expected_clear(&check->expected);
    expected_learn(&check->expected, check->session, check->script, check->recording,
                   check->old_runs, is_for_file, baseline);
}

static bool has_drifted(const RecordingCheck *check) {
    return check->expected.drift && check->expected.drift->differences->len;
}

static bool keep_runs(RecordingCheck *check, guint first, GError **error) {
    return check->method.is_trial || kept_runs_save(&check->kept, check->old_runs, first, error);
}

static Verdict *compare_new(RecordingCheck *check, guint run) {
    Verdict *verdict =
        expected_compare(&check->expected, check->new_runs->pdata[run], check->roles);
    if (verdict->differences->len && check->shared->accepted->entries->len) {
        expected_learn_secrets(&check->expected, check->new_runs);
        accept_known(check->shared->accepted, verdict, check->script->redactor);
    }
    verdict_keep_chosen_differences(verdict, check->method.places);
    return verdict;
}

// For accepted.ini, or to offer them on the page.
static bool makes_entries(const RecordingCheck *check) {
    return check->method.accept || check->session->keep_details;
}

static void prepare_entries(RecordingCheck *check, Verdict *verdict, Verdict *const *others,
                            size_t count) {
    if (!makes_entries(check))
        return;
    expected_learn_secrets(&check->expected, check->new_runs);
    accept_prepare(verdict, others, count, check->script->redactor);
}

// Plays twice more to the rewrite, and to the old server at the rewrite's pace.
static bool play_again(RecordingCheck *check, GPtrArray *old_runs, GError **error) {
    for (size_t i = 0; i < CONFIRMING_RUNS; i++) {
        if (makes_entries(check) && !check->method.is_trial && !i)
            wait_unlocked(check, ANOTHER_SECOND_US);
        if (!play_new(check, error) ||
            (check->old && !play(check, check->old, check->roles,
                                 pace_like(check->recording, check->new_runs->pdata[i],
                                           check->expected.samples.runs[0]),
                                 message_pace_like(check->recording, check->new_runs->pdata[i],
                                                   check->expected.samples.runs[0]),
                                 old_runs, error)))
            return false;
    }
    return true;
}

// What the rewrite does not do every time is unstable.
static Verdict *keep_repeated(RecordingCheck *check, Verdict *verdict) {
    Verdict *others[CONFIRMING_RUNS];
    for (guint i = 0; i < CONFIRMING_RUNS; i++)
        others[i] = compare_new(check, i + 1);
    prepare_entries(check, verdict, others, CONFIRMING_RUNS);
    verdict_confirm(verdict, others, CONFIRMING_RUNS);
    return verdict;
}

// What the old server does too is no difference.
static Verdict *compare_and_confirm(RecordingCheck *check, GError **error) {
    g_autoptr(Verdict) verdict = compare_new(check, 0);
    guint before = verdict->differences->len;
    guint known = check->old_runs->len;
    if (before && check->method.only_suspects)
        prepare_entries(check, verdict, NULL, 0);
    if (!before || check->method.only_suspects)
        return g_steal_pointer(&verdict);
    if (!play_again(check, check->old_runs, error))
        return NULL;
    if (check->old) {
        learn(check, false, NULL);
        verdict_free(verdict);
        verdict = compare_new(check, 0);
        bool has_widened = verdict->differences->len < before && !has_drifted(check);
        if (has_widened && !check->roles && known < check->method.runs + MOST_WIDENINGS &&
            !keep_runs(check, known, error))
            return NULL;
    }
    return keep_repeated(check, g_steal_pointer(&verdict));
}

// A read may change state too, as a counter of views does. So a difference stands only if the old
// server has none without the reads. Otherwise `verdict` stays NULL.
static bool compare_without_reads(RecordingCheck *check, Verdict **verdict, GError **error) {
    g_autoptr(Verdict) first = compare_new(check, 0);
    g_autoptr(GPtrArray) old_runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    if (!first->differences->len)
        *verdict = g_steal_pointer(&first);
    if (*verdict || !check->old)
        return true;
    if (!play_again(check, old_runs, error))
        return false;
    for (guint i = 0; i < old_runs->len; i++) {
        g_autoptr(Verdict) own =
            expected_compare(&check->expected, old_runs->pdata[i], check->roles);
        verdict_keep_chosen_differences(own, check->method.places);
        if (own->differences->len)
            return true;
    }
    *verdict = keep_repeated(check, g_steal_pointer(&first));
    return true;
}

static Verdict *compare_chosen(RecordingCheck *check, GError **error) {
    const StepRole *all = check->roles;
    g_autofree StepRole *fewer = g_memdup2(all, check->recording->count * sizeof *all);
    Verdict *verdict = NULL;
    if (selection_leave_out_reads(fewer, check->recording, check->session->rules,
                                  check->expected.baseline)) {
        check->roles = fewer;
        bool is_played = play_new(check, error) && compare_without_reads(check, &verdict, error);
        check->roles = all;
        if (!is_played || verdict)
            return verdict;
        g_ptr_array_set_size(check->new_runs, 0);
    }
    return play_new(check, error) ? compare_and_confirm(check, error) : NULL;
}

static bool find_baseline(RecordingCheck *check, Baseline **baseline, GError **error) {
    BaselineFile *file = check->shared->file;
    if (check->method.is_trial)
        return true;
    if (check->old)
        kept_runs_load(&check->kept, check->recording, check->old_runs);
    else if (!baseline_file_get(file, check->recording, baseline, error))
        return false;
    else if (!*baseline)
        terminal_warn(
            "there is no [host old], and no baseline of '%s' in %s, so only rules, clocks and "
            "secrets may vary; 'ofcap check --learn' writes one",
            check->recording->name, baseline_file_path(file));
    return true;
}

static Verdict *check_new(RecordingCheck *check, GError **error) {
    g_autoptr(Baseline) baseline = NULL;
    if (!find_baseline(check, &baseline, error))
        return NULL;
    bool is_fresh = check->old && check->old_runs->len < check->method.runs;
    // The rewrite goes first: if it does not start, nobody has waited for the rest. But which steps
    // the chosen ones need is partly in the baseline.
    if ((!check->roles && !play_new(check, error)) || (is_fresh && !play_old(check, error)))
        return NULL;
    learn(check, false, g_steal_pointer(&baseline));
    if (is_fresh && !has_drifted(check) && !keep_runs(check, 0, error))
        return NULL;
    Verdict *verdict = (check->roles ? compare_chosen : compare_and_confirm)(check, error);
    if (!verdict)
        return NULL;
    verdict->host_ending = check->ending;
    if ((verdict->differences->len || verdict->unstable->len) && !check->method.is_trial)
        g_ptr_array_add(verdict->traffic, g_steal_pointer(&check->traffic));
    verdict_add(verdict, g_steal_pointer(&check->carried));
    expected_finish(&check->expected, verdict, check->new_runs);
    return verdict;
}

// The verdict is that of the old server against what it taught.
static Verdict *learn_old(RecordingCheck *check, GError **error) {
    if (!play_old(check, error))
        return NULL;
    learn(check, true, NULL);
    bool is_sound = !has_drifted(check);
    if (is_sound && !keep_runs(check, 0, error))
        return NULL;
    // Held against the recording, a run that drifted would report all of that twice.
    if (!is_sound)
        learn(check, false, NULL);
    Verdict *verdict = expected_compare(&check->expected, check->expected.old, NULL);
    expected_finish(&check->expected, verdict, check->old_runs);
    if (is_sound)
        baseline_file_put(check->shared->file, &check->expected);
    return verdict;
}

Verdict *recording_check(SharedCheck *shared, CheckMethod method, ChosenRecording chosen,
                         const StepRole *roles, GError **error) {
    const CheckSession *session = shared->session;
    RecordingCheck check = {shared,
                            method,
                            session,
                            chosen.script,
                            chosen.recording,
                            rules_host(session->rules, "old"),
                            rules_host(session->rules, "new"),
                            roles,
                            .carried = verdict_new("", ""),
                            .missed = {g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)},
                            .old_runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free),
                            .new_runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free)};
    if (check.old && !method.is_trial)
        check.kept = kept_runs_open(session, chosen.recording, check.old, method.runs);
    Verdict *verdict = (method.learn ? learn_old : check_new)(&check, error);
    host_output_hide_in_error(chosen.script->redactor, error);
    expected_clear(&check.expected);
    kept_runs_clear(&check.kept);
    g_clear_pointer(&check.carried, verdict_free);
    g_ptr_array_unref(check.old_runs);
    g_ptr_array_unref(check.new_runs);
    g_free(check.traffic);
    g_hash_table_unref(check.missed[0]);
    g_hash_table_unref(check.missed[1]);
    return verdict;
}
