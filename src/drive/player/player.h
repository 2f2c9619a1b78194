// Plays a recording to one host, and connects to nothing else.
#pragma once

#include "drive/hosts/host.h"
#include "drive/player/host_memory.h"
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

// A host's capture, and its start by both clocks.
typedef struct {
    CaptureWriter *writer;
    int64_t wall_start_us;
    int64_t start_us;
} PlayedCapture;

// In DIR/raw/replays, named after the time and the host; or with a `name`, in DIR/raw.
bool played_capture_create(PlayedCapture *capture, const char *dir, const char *name,
                           const char *host, GError **error);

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
    const char *name;      // makes that capture a recording, in DIR/raw; may be NULL
    bool repeats_steps;    // several steps may have one index
    bool keeps_no_capture; // `kept` is then NULL
    // For one piece of traffic that goes on; else NULL.
    HostMemory *memory;
    const PlayedCapture *capture;
    int refusal; // with `memory`: set to an errno value if no connection could be made, which is
                 // then no error
} Playing;

// Fails if the host cannot be reached at all, or if ofcap itself cannot go on.
Run *player_play(const PlayOptions *options, Playing *playing, GError **error);

// The same in parts, for a caller that plays several at once. `playing` must stay in place.
typedef struct Player Player;

Player *player_start(const PlayOptions *options, Playing *playing, GError **error);

// Call player_go_on once the descriptor is readable or that time has passed, which is negative for
// never. It does not block, and is false once the run is over.
int player_descriptor(const Player *player);
int player_wait_ms(Player *player);
bool player_go_on(Player *player);

// Ends the run now. What has had no answer counts as not sent.
void player_stop(Player *player);

// For a run that is over. It frees the player.
Run *player_finish(Player *player, GError **error);
