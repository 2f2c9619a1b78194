// One client's socket: its TLS, its version of HTTP, and the bytes each way.
#pragma once

#include "drive/serve/server.h"

// Takes over the descriptor. The connection frees itself.
void connection_open(MockServer *server, int fd, const SocketAddress *client);

void connections_close_all(MockServer *server);
