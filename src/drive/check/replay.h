// A whole replay: plays a script to one or two hosts that are running, one after the other, and
// compares. It is `check` with one sample of the old server, and no second try.
#pragma once

#include "drive/check/session.h"

enum {
    MAX_HOSTS = 2
};

// One of the two is given.
typedef struct {
    Address *address; // resolved
    const HostConfig *config;
} ReplayTarget;

// The script was read with `names_later`. The first of two targets is the reference. With `learn`,
// what it does not repeat is saved as rules.
Verdict *replay_run(CheckSession *session, Script *script, const ReplayTarget *targets,
                    size_t count, bool learn, GError **error);
