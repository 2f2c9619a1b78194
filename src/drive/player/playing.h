// What a player is asked to play, to which host, and how.
#pragma once

#include "analyse/diff/parsed_answers.h"
#include "drive/hosts/host.h"
#include "drive/player/host_memory.h"
#include "drive/player/played_capture.h"
#include "drive/player/script.h"
#include "drive/player/turns.h"

// What the runs of one command share.
typedef struct {
    const char *dir; // --dir, under which the traffic is kept
    size_t max_decompressed;
    uint64_t timeout_ms;
    double speed;  // 1 is the recorded pace; 0 drops the waits
    bool is_exact; // substitute nothing
    bool sends_own_address;
    Span aws_key;   // may be absent
    TlsOptions tls; // the flags
} PlayOptions;

// Asked as each step falls due, with the run so far. A step that it turns down is left out.
typedef struct {
    bool (*is_open)(const Run *run, size_t position, void *context);
    void *context;
} StepGate;

// Valid during the call that it is given to, which may change the answer.
typedef struct {
    size_t position;
    Transaction *recorded; // sanitised
    Transaction *answer;   // NULL if the request was not sent
    ParsedAnswers *parsed; // may be NULL
} EndedStep;

// Given steps that have ended, in order from the first, while the host is busy with later ones. It
// may get any number of them, or none. A step's `surplus` may still grow afterwards.
typedef struct {
    void (*take)(const Run *run, const EndedStep *step, void *context);
    void *context;
} StepObserver;

typedef struct {
    const Script *script;
    const Recording *recording;
    Address *address;
    const Host *host;         // NULL for a bare address
    const int64_t *pauses_us; // for each step: how long to wait before it; may be NULL
    const StepRole *roles;    // may be NULL
    GArray *substitutions;    // takes a Substitution for each, with text in `arena`; may be NULL
    Arena *arena;
    const char *status;    // for a terminal, in place of the progress in percent; may be NULL
    char *kept;            // set to the path of the run's capture, for g_free
    MessagePace pace;      // but for `keeps_pauses`, which `pauses_us` says
    StepGate gate;         // may be zeroed
    StepObserver observer; // likewise; only for player_play
    const char *name;      // makes that capture a recording, in DIR/raw; may be NULL
    bool repeats_steps;    // several steps may have one index
    bool keeps_no_capture; // `kept` is then NULL
    // For one piece of traffic that goes on; else NULL.
    HostMemory *memory;
    const PlayedCapture *capture;
    int refusal; // with `memory`: set to an errno value if no connection could be made, which is
                 // then no error
} Playing;
