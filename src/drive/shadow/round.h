// One piece of the traffic, played to every host at once. It never blocks.
#pragma once

#include "drive/shadow/aside.h"
#include "drive/shadow/target.h"

#include <poll.h>

// A round's playing to one host.
typedef struct {
    ShadowTarget *target;
    Playing playing;
    HostMemory memory;      // for a round aside, whose timeouts say nothing of the host
    PlayedCapture *capture; // while there is a player
    Player *player;
    int64_t retry_us; // when to try again a host that refused; else 0
    Run *run;         // once it is over
} RoundPart;

typedef struct {
    Script *script;     // NULL until it starts
    uint64_t numbering; // which of the redactor's its placeholders have
    RoundPart parts[MAX_HOSTS];
    size_t count;
    Verdict *carried;   // the last host's substitutions
    int64_t ended_us;   // when its first transaction could have been played, on the wall clock
    bool *may_renumber; // see CompareOptions
    bool was_stopped;
    // Of a round aside:
    Arrival *leader;
    Followers followers;
    int64_t deadline_us; // where it cannot be expected to go as it was recorded; else 0
} ShadowRound;

// Takes over the script, which has a recording.
bool round_start(ShadowRound *round, Script *script, ShadowTarget *targets, size_t count,
                 GError **error);

// Sets a descriptor for each of MAX_HOSTS, and shortens `wait_ms` to when it has more to do.
void round_prepare_poll(ShadowRound *round, struct pollfd *descriptors, int *wait_ms);

// A host that refuses every connection is tried again, unless `is_last_try`.
bool round_go_on(ShadowRound *round, const struct pollfd *descriptors, bool is_last_try,
                 GError **error);

// Ends it now.
bool round_stop(ShadowRound *round, GError **error);

bool round_is_over(const ShadowRound *round);

// The host that is down, which it is waiting for; or NULL.
ShadowTarget *round_awaited(const ShadowRound *round);

// Whether a host was down or hung at its end.
bool round_lost_a_host(const ShadowRound *round);

// Its followers have been released.
void round_free(ShadowRound *round);
