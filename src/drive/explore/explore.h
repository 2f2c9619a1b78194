// Asks both hosts what the recordings never asked. docs/explore.md tells how.
#pragma once

#include "drive/check/recording_check.h"

typedef struct {
    const GPtrArray *scripts;
    const GArray *chosen; // of ChosenRecording
    double seconds;       // for the search; confirming may go on until twice that has passed
    uint32_t seed;
    size_t jobs;
    const char *save; // a name; may be NULL
} ExploreOptions;

// The verdict has an exploration. The rules must have passed explore_has_hosts.
Verdict *explore_run(CheckSession *session, const ExploreOptions *options, GError **error);

bool explore_has_hosts(const Rules *rules, GError **error);
