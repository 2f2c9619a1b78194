// A whole replay: plays a script against one or two hosts, one after the other, and compares.
#pragma once

#include "analyse/compare/verdict.h"
#include "drive/player/script.h"
#include "wire/net/address.h"

enum {
    MAX_HOSTS = 2
};

typedef struct {
    Address *hosts[MAX_HOSTS]; // resolved; the first of two is the reference
    size_t host_count;
    const char *dir;
    const Rules *rules;
    char *const *secrets; // NAME=VALUE, ending with NULL; or NULL
    uint64_t timeout_ms;
    double speed; // 1 is the recorded pace; 0 drops the waits
    bool exact;
    bool learn; // saves the rules too
    bool strict;
    bool keep_details;
} ReplayOptions;

typedef struct {
    Run *runs[MAX_HOSTS];
    Verdict *verdict;
} Replay;

// `redactor` is the source's. Clear the replay whether or not this succeeds, and before the script.
bool replay_run(Replay *replay, const Script *script, Redactor *redactor,
                const ReplayOptions *options, GError **error);

void replay_clear(Replay *replay);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Replay, replay_clear)
