// A --listen address with its --upstream.
#pragma once

#include "wire/net/address.h"
#include "wire/net/tls_server.h"

typedef struct {
    Address *listen;
    Address *upstream;
    GArray *fds; // int: the listening sockets, one for each of the host's addresses
    char
        bound[SOCKET_ADDRESS_TEXT_SIZE]; // where the first listens, with the port that it was given
    TlsServer *tls;                      // NULL for a plain listener
    Span protocols;                      // the ALPN list that the user allows; absent for any
} Route;

// What it points to outlives the routes.
typedef struct {
    char **listens;                 // NULL-terminated
    char **upstreams;               // as many
    const TlsOptions *upstream_tls; // as many
    TlsServerOptions listener_tls;
    Span protocols;
} RouteOptions;

// Pairs the two lists in order, resolves them and listens. Refuses an upstream
// that leads back to a listener. Returns an array of Route, which closes the sockets when freed.
GArray *routes_open(const RouteOptions *options, GError **error);

// Whether a connection to any of its addresses would come to one of the listeners.
bool routes_listen_at(const GArray *routes, const Address *address);

bool routes_have_named_upstream(const GArray *routes);

// Closes the route's sockets now.
void route_stop_listening(Route *route);

// A listener whose certificates the local CA signs; NULL if there is none.
const TlsServer *routes_local_ca(const GArray *routes);
