#include "drive/check/check.h"

#include "core/base/error.h"
#include "core/base/terminal.h"
#include "drive/check/baseline_file.h"
#include "drive/check/host_output.h"
#include "drive/check/kept_runs.h"
#include "drive/check/pace.h"

enum {
    CONFIRMING_RUNS = 2,
    MOST_WIDENINGS = 10 // runs that are kept beyond those asked for
};

// One recording's check.
typedef struct {
    const CheckSession *session;
    const CheckOptions *options;
    ChosenRecording chosen;
    const HostConfig *old;
    BaselineFile *file; // NULL where the old server is asked instead
    Verdict *carried;   // takes the rewrite's substitutions
    GPtrArray *old_runs;
    GPtrArray *new_runs;
    char *kept; // the capture of the rewrite's first run
    Expected expected;
} RecordingCheck;

// Takes over the pauses.
static bool play(RecordingCheck *check, const HostConfig *config, int64_t *pauses_us,
                 GError **error) {
    g_assert(config);
    g_autofree int64_t *pauses = pauses_us;
    g_autoptr(Host) host = host_start(config, check->session->play.dir, error);
    if (!host)
        return false;
    g_autofree char *status = g_strdup_printf(
        "%s, run %u of %s", check->chosen.recording->name,
        (config == check->old ? check->old_runs : check->new_runs)->len + 1, config->name);
    bool is_first_of_new = config != check->old && !check->new_runs->len;
    Playing playing = {check->chosen.script,
                       check->chosen.recording,
                       host->address,
                       host,
                       pauses,
                       is_first_of_new ? check->carried->substitutions : NULL,
                       &check->carried->arena,
                       status,
                       NULL};
    Run *run = player_play(&check->session->play, &playing, error);
    if (config == check->old || is_first_of_new)
        host_output_warn_if_ended(host, check->chosen.recording, run,
                                  check->chosen.script->redactor,
                                  check->session->rules->max_decompressed);
    if (is_first_of_new)
        check->kept = g_steal_pointer(&playing.kept);
    g_free(playing.kept);
    if (run)
        g_ptr_array_add(config == check->old ? check->old_runs : check->new_runs, run);
    return run != NULL;
}

static bool play_old(RecordingCheck *check, GError **error) {
    const Recording *recording = check->chosen.recording;
    size_t runs = check->options->runs;
    g_ptr_array_set_size(check->old_runs, 0);
    terminal_say("Learning '%s' from %zu run%s of the old server", recording->name, runs,
                 plural(runs));
    for (size_t i = 0; i < runs; i++) {
        // A baseline that is written down cannot be widened later.
        int64_t wait_us = check->options->learn && i + 1 == runs
                              ? pace_until_another_minute(recording, g_get_real_time())
                              : 0;
        if (wait_us) {
            terminal_say("Waiting for the next minute, since the answers show the time of day");
            g_usleep((gulong)wait_us);
        }
        if (!play(check, check->old, pace_of_run(recording, i), error))
            return false;
    }
    return true;
}

static void learn(RecordingCheck *check, bool is_for_file, Baseline *baseline) {
    expected_clear(&check->expected);
    expected_learn(&check->expected, check->session, check->chosen.script, check->chosen.recording,
                   check->old_runs, is_for_file, baseline);
}

static bool has_drifted(const RecordingCheck *check) {
    return check->expected.drift && check->expected.drift->differences->len;
}

// What the old server does too, at the rewrite's pace, is no difference. What the rewrite does not
// do every time is unstable.
static Verdict *confirm(RecordingCheck *check, Verdict *first, const KeptRuns *kept,
                        GError **error) {
    const Recording *recording = check->chosen.recording;
    const HostConfig *new = rules_host(check->session->rules, "new");
    g_autoptr(Verdict) verdict = first;
    guint known = check->old_runs->len;
    for (size_t i = 0; i < CONFIRMING_RUNS; i++) {
        if (!play(check, new, pace_of_run(recording, 0), error) ||
            (check->old &&
             !play(check, check->old,
                   pace_like(recording, check->new_runs->pdata[i], check->expected.old), error)))
            return NULL;
    }
    if (check->old) {
        guint before = verdict->differences->len;
        learn(check, false, NULL);
        verdict_free(verdict);
        verdict = expected_compare(&check->expected, check->new_runs->pdata[0]);
        bool has_widened = verdict->differences->len < before && !has_drifted(check);
        if (has_widened && known < check->options->runs + MOST_WIDENINGS &&
            !kept_runs_save(kept, check->old_runs, known, error))
            return NULL;
    }
    Verdict *others[CONFIRMING_RUNS];
    for (size_t i = 0; i < CONFIRMING_RUNS; i++)
        others[i] = expected_compare(&check->expected, check->new_runs->pdata[i + 1]);
    verdict_confirm(verdict, others, CONFIRMING_RUNS);
    return g_steal_pointer(&verdict);
}

static Verdict *judge_new(RecordingCheck *check, GError **error) {
    const Recording *recording = check->chosen.recording;
    g_autoptr(Baseline) baseline = NULL;
    g_auto(KeptRuns) kept = {0};
    if (check->old) {
        kept = kept_runs_open(check->session, recording, check->old, check->options->runs);
        kept_runs_load(&kept, recording, check->old_runs);
    } else if (!baseline_file_get(check->file, recording, &baseline, error)) {
        return NULL;
    } else if (!baseline) {
        terminal_warn(
            "there is no [host old], and no baseline of '%s' in %s, so only rules, clocks and "
            "secrets may vary; 'ofcap check --learn' writes one",
            recording->name, baseline_file_path(check->file));
    }
    bool is_fresh = check->old && check->old_runs->len < check->options->runs;
    // The rewrite goes first: if it does not start, nobody has waited for the rest.
    if (!play(check, rules_host(check->session->rules, "new"), pace_of_run(recording, 0), error) ||
        (is_fresh && !play_old(check, error)))
        return NULL;
    learn(check, false, g_steal_pointer(&baseline));
    if (is_fresh && !has_drifted(check) && !kept_runs_save(&kept, check->old_runs, 0, error))
        return NULL;
    Verdict *verdict = expected_compare(&check->expected, check->new_runs->pdata[0]);
    if (verdict->differences->len && !(verdict = confirm(check, verdict, &kept, error)))
        return NULL;
    if (verdict->differences->len || verdict->unstable->len)
        terminal_say("The traffic of '%s' with the new host is kept in %s", recording->name,
                     check->kept);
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
    g_auto(KeptRuns) kept =
        kept_runs_open(check->session, check->chosen.recording, check->old, check->options->runs);
    if (is_sound && !kept_runs_save(&kept, check->old_runs, 0, error))
        return NULL;
    // Held against the recording, a run that drifted would report all of that twice.
    if (!is_sound)
        learn(check, false, NULL);
    Verdict *verdict = expected_compare(&check->expected, check->old_runs->pdata[0]);
    expected_finish(&check->expected, verdict, check->old_runs);
    if (is_sound)
        baseline_file_put(check->file, &check->expected);
    return verdict;
}

static bool check_recording(RecordingCheck check, Verdict *total, GError **error) {
    check.carried = verdict_new("", "");
    check.old_runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    check.new_runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    Verdict *verdict = (check.options->learn ? learn_old : judge_new)(&check, error);
    if (verdict)
        verdict_add(total, verdict);
    host_output_hide_in_error(check.chosen.script->redactor, error);
    expected_clear(&check.expected);
    g_clear_pointer(&check.carried, verdict_free);
    g_ptr_array_unref(check.old_runs);
    g_ptr_array_unref(check.new_runs);
    g_free(check.kept);
    return verdict != NULL;
}

static bool write_baseline(BaselineFile *file, const CheckOptions *options, const Verdict *verdict,
                           GError **error) {
    if (verdict->drift->len) {
        terminal_say("%s is unchanged, since the old server no longer follows the recording",
                     baseline_file_path(file));
        return true;
    }
    if (options->are_all)
        baseline_file_keep_only_new(file);
    if (!baseline_file_write(file, error))
        return false;
    terminal_say("Wrote %s; commit it with the corpus", baseline_file_path(file));
    return true;
}

Verdict *check_run(CheckSession *session, const CheckOptions *options, GError **error) {
    const HostConfig *old = rules_host(session->rules, "old");
    g_autoptr(BaselineFile) file = NULL;
    if (!session_open(session, options->scripts, error) ||
        ((!old || options->learn) && !(file = baseline_file_read(session->play.dir, error))))
        return NULL;
    g_autoptr(Verdict) verdict =
        session_verdict(session, file ? "the baseline" : "old", options->learn ? "old" : "new");
    for (guint i = 0; i < options->chosen->len; i++) {
        RecordingCheck check = {session, options,
                                g_array_index(options->chosen, ChosenRecording, i), old,
                                .file = file};
        if (!check_recording(check, verdict, error))
            return NULL;
    }
    session_end_verdict(session, options->scripts, verdict);
    return !options->learn || write_baseline(file, options, verdict, error)
               ? g_steal_pointer(&verdict)
               : NULL;
}

bool check_has_hosts(const Rules *rules, bool learn, GError **error) {
    const char *name = learn ? "old" : "new";
    return rules_host(rules, name) ||
           fail_with(error,
                     "%s has no [host %s]; add that line, and under it one such as "
                     "'start = ./server --port $PORT'",
                     rules->path, name);
}
