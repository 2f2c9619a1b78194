// Dials an address, and shakes hands if that is https.
#pragma once

#include "wire/net/address.h"
#include "wire/net/transport.h"

#include <uv.h>

typedef struct Connector Connector;

// As DialDone, and the transport is the callee's. After a failed handshake `cause` is EPROTO, and
// `failure` says why; otherwise that is NULL.
typedef void (*ConnectorDone)(void *context, Transport transport, int cause, const char *failure);

// `address` is resolved, and outlives the transport. `hello` is copied.
Connector *connector_start(uv_loop_t *loop, Address *address, const TlsHello *hello,
                           ConnectorDone done, void *context);

// Calls `done` now, with ETIMEDOUT or with a handshake that got no answer.
void connector_time_out(Connector *connector);

// Only before `done`, which is then never called.
void connector_cancel(Connector *connector);
