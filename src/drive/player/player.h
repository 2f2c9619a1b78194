// Plays a script against one host, and connects to nothing else.
#pragma once

#include "drive/player/grants.h"
#include "drive/player/schedule.h"
#include "drive/player/supplied.h"
#include "wire/net/address.h"

typedef struct {
    const Script *script;
    const Schedule *schedule;
    const Wanted *wanted; // NULL to substitute nothing
    const Supplied *supplied;
    Redactor *redactor;
    const char *dir; // --dir, under which the traffic is kept
    size_t max_decompressed;
    uint64_t timeout_ms;
    double speed; // 1 is the recorded pace; 0 drops the waits
} Performance;

// Fails if the host cannot be reached at all. `kept` is set to the capture's path, for g_free.
Run *player_play(const Performance *performance, Address *address, char **kept, GError **error);
