// The main job: for each recording, a baseline from fresh runs of the old server, one run of the
// new, and a second look at whatever differs.
#pragma once

#include "drive/check/session.h"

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
    const GPtrArray *scripts;
    const GArray *chosen; // of ChosenRecording, whose indexes rise
    bool are_all;         // no recording was left out
    size_t runs;
    bool learn; // write the baseline file, and start no new host
} CheckOptions;

// The rules must have the hosts that this needs: see check_has_hosts.
Verdict *check_run(CheckSession *session, const CheckOptions *options, GError **error);

bool check_has_hosts(const Rules *rules, bool learn, GError **error);
