// Accepts clients on each route and relays them. It takes no more than it has descriptors for: the
// others wait in the kernel's queue. It tells the user when an upstream goes and comes back.
#pragma once

#include "wire/net/acceptor.h"
#include "wire/tee/notices.h"
#include "wire/tee/relay.h"
#include "wire/tee/route.h"

typedef struct {
    Relays relays;
    uint64_t failed_connects;
    uint64_t tls_failures[2]; // by CaptureDirection

    Notices *notices;
    GArray *routes;
    Acceptor acceptor;
    GHashTable *unreachable; // the upstreams whose latest connection failed
    GHashTable *told_of_tls;
    size_t descriptors; // in use without any connection
    bool told_of_pause;
} Tee;

// The event_buffer, the notices, the resolver and the routes outlive the tee.
void tee_start(Tee *tee, uv_loop_t *loop, GArray *routes, EventBuffer *event_buffer,
               Notices *notices, Resolver *resolver);

// Takes in the clients that are already waiting, and no more. Open connections go on.
void tee_stop_listening(Tee *tee);

// Once the loop has ended.
void tee_clear(Tee *tee);
