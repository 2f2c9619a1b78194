#include "drive/explore/explore.h"
#include "cli/verdict.h"
#include "core/base/error.h"
#include "core/base/folder.h"
#include "core/base/layout.h"
#include "drive/check/recordings.h"
#include "formats/curl/curl_export.h"
#include "sanitise/corpus/files.h"

#include <unistd.h>

enum {
    DEFAULT_SECONDS = 30,
    MOST_SECONDS = 7 * 24 * 60 * 60,
    SEEDS_TO_TYPE = 1000000,
    LEAST_TIMEOUT_MS = 2000,
    TIMEOUT_FACTOR = 5, // times the slowest recorded answer
    SCRIPT_MODE = 0700
};

static char *seconds, *seed, *save, *jobs;

static const GOptionEntry options[] = {
    {"seconds", 0, 0, G_OPTION_ARG_FILENAME, &seconds,
     "Search this long at most (default 30); confirming may take as long again", "N"},
    {"seed", 0, 0, G_OPTION_ARG_FILENAME, &seed,
     "Ask what the run with this seed asked (default random)", "N"},
    {"save", 0, 0, G_OPTION_ARG_FILENAME, &save,
     "Keep what was found as recordings of the old server", "NAME"},
    {"jobs", 0, 0, G_OPTION_ARG_FILENAME, &jobs,
     "Confirm this many differences side by side (default 1)", "N"},
    VERDICT_OPTIONS,
    {0}};

static bool read_flags(ExploreOptions *chosen, GError **error) {
    uint64_t number = (uint64_t)g_random_int_range(0, SEEDS_TO_TYPE);
    if (seconds && (!read_number(seconds, &chosen->seconds) || chosen->seconds == 0 ||
                    chosen->seconds > MOST_SECONDS))
        return fail_with(error, "--seconds takes a number above 0 and up to %d, not '%s'",
                         MOST_SECONDS, seconds);
    if (seed && (!span_to_uint64(span_of_string(seed), &number) || number > G_MAXUINT32))
        return fail_with(error, "--seed takes a whole number from 0 to %u, not '%s'", G_MAXUINT32,
                         seed);
    chosen->seed = (uint32_t)number;
    return read_count("--jobs", jobs, MOST_JOBS, &chosen->jobs, error);
}

// A hang is waited for many times, and the default of `check` would take all the time.
static uint64_t default_timeout_ms(const ExploreOptions *chosen) {
    int64_t slowest_us = 0;
    for (guint i = 0; i < chosen->chosen->len; i++) {
        const Recording *recording = g_array_index(chosen->chosen, ChosenRecording, i).recording;
        for (size_t k = 0; k < recording->count; k++) {
            Period time = recording->answers->results[k].time;
            slowest_us =
                MAX(slowest_us, recording->steps[k].is_left ? 0 : time.to_us - time.from_us);
        }
    }
    return MAX(LEAST_TIMEOUT_MS, (uint64_t)(chosen->seconds * 1000 / 20)) +
           TIMEOUT_FACTOR * (uint64_t)slowest_us / 1000;
}

// Those of an earlier run would be taken for this one's.
static bool write_scripts(Verdict *verdict, const char *dir, const Rules *rules, GError **error) {
    g_autofree char *folder = layout_explored(dir);
    g_autoptr(GPtrArray) earlier = folder_list(folder, ".sh");
    for (guint i = 0; i < earlier->len; i++)
        unlink(earlier->pdata[i]);
    for (guint i = 0; i < verdict->exploration->discoveries->len; i++) {
        Discovery *discovery = exploration_discovery(verdict->exploration, i);
        g_autoptr(GString) script = g_string_new(NULL);
        curl_append_sequence(
            script, (Transaction *const *)discovery->requests->pdata, discovery->requests->len,
            rules, discovery->variation.ptr ? discovery->variation : SPAN("as it was recorded"),
            discovery->secrets);
        discovery->script = arena_printf(&verdict->arena, "%s/%u.sh", folder, i + 1);
        if (!folder_make_raw(dir, folder, error) ||
            !output_write_whole(discovery->script.ptr, SCRIPT_MODE, span_of_buffer(script), error))
            return false;
    }
    return true;
}

static int run(const Invocation *invocation, GError **error) {
    ExploreOptions chosen = {.seconds = DEFAULT_SECONDS, .jobs = 1, .save = save};
    g_autoptr(Rules) rules =
        read_flags(&chosen, error) ? rules_load(invocation->dir, invocation->rules, error) : NULL;
    g_autofree char *corpus = rules ? corpus_locate(invocation->dir, rules->split) : NULL;
    g_auto(Recordings) recordings = {0};
    g_auto(CheckSession) session = {.rules = rules, .is_check = true};
    if (!rules || !explore_has_hosts(rules, error) ||
        !verdict_prepare(&session, invocation, corpus, error) ||
        !recordings_open(&recordings, invocation->dir, rules, invocation->arguments, error))
        return EXIT_TROUBLE;
    chosen.scripts = recordings.scripts;
    chosen.chosen = recordings.chosen;
    if (!verdict_flags.timeout)
        session.play.timeout_ms = MIN(session.play.timeout_ms, default_timeout_ms(&chosen));
    g_autoptr(Verdict) verdict = explore_run(&session, &chosen, error);
    if (verdict && !write_scripts(verdict, invocation->dir, rules, error))
        return EXIT_TROUBLE;
    return verdict_report(verdict, rules, recordings.was_damaged, error);
}

static const Example examples[] = {{"Look for differences beyond the recordings", "ofcap explore"},
                                   {"Longer, on one recording, and the same way each time",
                                    "ofcap explore visit --seconds 120 --seed 7"},
                                   {"Keep the finds and the old server's errors, for 'ofcap check'",
                                    "ofcap explore --save errors"},
                                   {0}};

// clang-format off
#define DESCRIPTION \
    "Takes each recorded step with what it needs, and asks it wrongly: without credentials or with " \
    "another user's, about an unknown or deleted id, with a field absent, empty or too large, with " \
    "another method, twice, or too early. The old server says what the right answer is. After a " \
    "write, what the recording read is read again.\n\n" \
    "A difference is played again on fresh hosts before it counts, and is cut down to the shortest " \
    "sequence that shows it. Each gets a curl script in DIR/raw/explore. The search ends early once " \
    "it finds nothing new to ask.\n\n" \
    "Requests go only to [host old] and [host new], which ofcap must be able to start or reset, " \
    "and [replay] skip holds. With no [host new], it shows what the old server answers, and --save " \
    "still keeps that. Without --timeout, an answer may take a twentieth of --seconds, or 2 s if " \
    "that is more, beyond five times the slowest recorded one.\n\n" \
    "The exit status is 0 if no difference was confirmed but what DIR/accepted.ini holds; 1 if one " \
    "was, or the old server no longer follows a recording; 2 if a host does not start or nothing " \
    "could be asked."
// clang-format on

const Command explore_command = {.name = "explore",
                                 .group = COMMANDS_REWRITE,
                                 .arguments = "[RECORDING...]",
                                 .summary = "Ask both servers what the recordings never asked",
                                 .description = DESCRIPTION,
                                 .options = options,
                                 .examples = examples,
                                 .max_arguments = SIZE_MAX,
                                 .uses_rules = true,
                                 .run = run};
