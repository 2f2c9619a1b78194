// The TLS handshakes of one relay, with either side or both. With both, the client waits at its
// hello while the server is asked for the same name and protocols, and then gets the server's
// choice or its alert.
#pragma once

#include "wire/capture/event.h"
#include "wire/net/transport.h"
#include "wire/tee/route.h"

#include <uv.h>

typedef struct Handshake Handshake;

typedef struct {
    bool is_done;
    // Otherwise:
    CaptureDirection side; // that failed
    const char *failure;   // why; NULL if a client just left
} HandshakeOutcome;

typedef struct {
    void *context;
    void (*on_slow)(void *context);                          // the server is, and the wait goes on
    void (*on_end)(void *context, HandshakeOutcome outcome); // the Handshake is gone
} HandshakeHooks;

// Gives each of the connected transports its TLS, if the route has that on its side. They stay the
// caller's, who must not poll them meanwhile. The hooks are called later, from the loop.
Handshake *handshake_start(uv_loop_t *loop, const Route *route, Transport *client,
                           Transport *server, HandshakeHooks hooks);

// Only before `on_end`, which is then never called.
void handshake_cancel(Handshake *handshake);
