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
} CheckMethod;

// What the checks of all the recordings share. Whoever uses any of it, or a script's redactor,
// holds `lock`.
typedef struct {
    const CheckSession *session;
    CheckMethod method;
    BaselineFile *file; // NULL where the old server is asked instead
    AcceptedFile *accepted;
    bool has_told_of_learning;
    pthread_mutex_t lock; // ThreadSanitizer cannot see a GMutex
} SharedCheck;

// Call it with the lock held, which it lets go of while it waits for a host. `roles` are from
// selection_choose, or NULL.
Verdict *recording_check(SharedCheck *shared, ChosenRecording chosen, const StepRole *roles,
                         GError **error);
