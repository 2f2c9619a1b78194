// A --listen address with its --upstream.
#pragma once

#include "wire/net/address.h"

typedef struct {
    Address *listen;
    Address *upstream;
    GArray *fds; // int: the listening sockets, one for each of the host's addresses
} Route;

// Pairs the two NULL-terminated lists in order, resolves them and listens. Refuses an upstream
// that leads back to a listener. Returns an array of Route, which closes the sockets when freed.
GArray *routes_open(char *const *listens, char *const *upstreams, GError **error);

// Closes the route's sockets now.
void route_stop_listening(Route *route);

// Where the route's first socket listens, with the port that it was given.
void route_format_bound(const Route *route, char text[SOCKET_ADDRESS_TEXT_SIZE]);
