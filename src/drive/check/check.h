// The main job: each recording is checked on hosts of its own, and the verdicts become one.
#pragma once

#include "drive/check/recording_check.h"

typedef struct {
    const GPtrArray *scripts;
    const GArray *chosen; // of ChosenRecording, whose indexes rise
    bool are_all;         // no recording was left out
    StepFilter wanted;    // which steps to judge; NULL for all
    void *context;
    size_t shard; // from 0
    size_t shard_count;
    size_t jobs;
    // Names of recordings, as a set; may be NULL. These go first, each verdict is told as it comes,
    // and the set becomes that of the recordings that fail.
    GHashTable *failing;
    CheckMethod method;
} CheckOptions;

// The rules must have the hosts that this needs: see check_has_hosts.
Verdict *check_run(CheckSession *session, const CheckOptions *options, GError **error);

bool check_has_hosts(const Rules *rules, bool learn, GError **error);
