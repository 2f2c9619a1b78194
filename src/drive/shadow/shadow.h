// `replay --follow`: plays a capture to one or two hosts while it grows, in rounds, each of which
// is a small replay. docs/shadow.md describes what a user sees.
#pragma once

#include "drive/check/replay.h"
#include "drive/shadow/feed.h"

typedef struct {
    const ReplayTarget *targets; // the first of two is the reference
    size_t target_count;
    double share; // of the clients
    bool only_reads;
    size_t remembered; // values of each kind
    uint64_t rotate;
    CaptureSearch search;
    StepFilter wanted;
    bool (*must_stop)(void *context);
    void (*tell)(const Verdict *round, void *context); // its secrets are hidden
    void *context;
} ShadowOptions;

// Returns once the capture has ended and is played, or soon after `must_stop` says so.
Verdict *shadow_run(CheckSession *session, const ShadowOptions *options, GError **error);
