// A version of HTTP on one client's connection. It does no I/O.
#pragma once

#include "drive/serve/identify.h"
#include "drive/serve/server.h"

// What the connection lends it.
typedef struct {
    MockServer *server;
    ClientPeer peer;
    GString *out;
    bool closes; // once `out` has gone
    // Has the protocol run and sends what it queued. The protocol may be gone afterwards.
    void (*flush)(void *context);
    void *context;
} ProtocolHost;

enum {
    ENOUGH_OUTPUT = 256 * 1024 // beyond which no further answer is begun
};

typedef struct {
    void *(*open)(ProtocolHost *host);
    void (*receive)(void *protocol, Span bytes);
    // Queues what can be sent. `client_ended` says that no more will be received.
    void (*run)(void *protocol, bool client_ended);
    void (*free)(void *protocol);
} ProtocolMethods;

extern const ProtocolMethods HTTP1_SERVER;
extern const ProtocolMethods HTTP2_SERVER;
