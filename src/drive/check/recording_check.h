// One recording's check: a baseline from fresh runs of the old server, one run of the new, and a
// second look at whatever differs.
#pragma once

#include "drive/check/baseline_file.h"
#include "drive/check/session.h"
#include "model/rules/accepted.h"

#include <pthread.h>

enum {
    DEFAULT_RUNS = 5,
    MOST_RUNS = 40
};

// A recording, and the script that it is one of.
typedef struct {
    const Script *script;
    const Recording *recording;
} ChosenRecording;

typedef struct {
    size_t runs;
    bool learn;          // write the baseline file, and start no new host
    bool accept;         // the differences are about to be accepted
    char *const *places; // the only ones whose differences count; NULL for all
    // Of a sequence that `explore` made: nothing is kept or told, no run is slowed, and a run ends
    // where its host has hung or gone.
    bool is_trial;
    bool only_suspects; // no difference is played again
} CheckMethod;

// What the checks of all the recordings share. Whoever uses any of it, or a script's redactor,
// holds `lock`.
typedef struct {
    const CheckSession *session;
    BaselineFile *file; // NULL where the old server is asked instead
    AcceptedFile *accepted;
    bool has_told_of_learning;
    int64_t deadline_us;  // on the monotonic clock, after which a trial fails; else 0
    pthread_mutex_t lock; // ThreadSanitizer cannot see a GMutex
} SharedCheck;

// False, with the code OFCAP_ERROR_LATE, once the deadline has passed.
bool check_is_in_time(const SharedCheck *shared, GError **error);

// A StepGate for a trial, whose context is a TrialRun.
typedef struct {
    const SharedCheck *shared;
    bool has_ended;
} TrialRun;
bool trial_goes_on(const Run *run, size_t position, void *context);

// Starts the host afresh, plays to it, and stops it. The lock is held as for recording_check. If
// the host ended by itself, `ending` says how, for g_free; without `ending`, a warning does.
Run *play_to_fresh_host(SharedCheck *shared, const HostConfig *config, Playing *playing,
                        char **ending, GError **error);

// Call it with the lock held, which it lets go of while it waits for a host. `roles` are from
// selection_choose, or NULL.
Verdict *recording_check(SharedCheck *shared, CheckMethod method, ChosenRecording chosen,
                         const StepRole *roles, GError **error);
