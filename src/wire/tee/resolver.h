// Looks the upstreams' names up again, so that a server may move while it is recorded, as a
// container does when it restarts. Another thread asks. Until it has an answer, the known addresses
// are used.
#pragma once

#include "wire/tee/background.h"
#include "wire/tee/notices.h"
#include "wire/tee/route.h"

// The owner sets the first group and zeroes the rest.
typedef struct {
    GArray *routes;
    Notices *notices;
    void *owner;
    void (*on_answer)(void *owner, const Route *route); // also if it is the same, or none

    Background background; // started only if an upstream has a name
    GQueue waiting;        // of Route
} Resolver;

bool resolver_start(Resolver *resolver, uv_loop_t *loop, GError **error);

// The route's upstream has a name.
void resolver_ask(Resolver *resolver, const Route *route);

void resolver_stop(Resolver *resolver);
