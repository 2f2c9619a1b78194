// What all the connections of `serve` share.
#pragma once

#include "drive/player/wire.h"
#include "drive/serve/clients.h"
#include "drive/serve/misses.h"
#include "drive/serve/options.h"
#include "wire/tee/resolver.h"

typedef struct {
    const ServeOptions *options;
    uv_loop_t *loop;
    Served *served;
    Clients *clients;
    Misses *misses;
    TlsServer *tls;    // NULL for a plain listener
    Wires wires;       // to --upstream
    Resolver resolver; // of its name
    char bound[SOCKET_ADDRESS_TEXT_SIZE];
    GQueue connections;
    GQueue waiting; // the timers of answers that await some client's write
    uint64_t connection_count;
    uint64_t from_recording;
    uint64_t from_upstream;
} MockServer;
