// Looks upstreams' names up again on another thread, so that no traffic waits for a name server.
#pragma once

#include "wire/net/moving.h"
#include "wire/tee/background.h"

// The owner sets the first group and zeroes the rest.
typedef struct {
    void *owner;
    // `found` is for address_move. It may have the same addresses, or none.
    void (*on_answer)(void *owner, Address *upstream, Address *found);

    Background background;
    GQueue waiting; // of Address
} Resolver;

// Needed only if an upstream has a name.
bool resolver_start(Resolver *resolver, uv_loop_t *loop, GError **error);

// The upstream has a name, and outlives the resolver.
void resolver_ask(Resolver *resolver, Address *upstream);

void resolver_stop(Resolver *resolver);
