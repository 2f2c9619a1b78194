// TCP sockets as ofcap wants them: non-blocking, closed on exec, and with TCP_NODELAY.
#pragma once

#include "wire/net/address.h"

// The descriptor, or -1 with errno set.
int socket_new(const SocketAddress *address);

// Listens on each address of a resolved host that this machine has, all on one port. Returns the
// descriptors, as an array of int; the caller closes them.
GArray *socket_listen(const Address *address, GError **error);

// Whether a connection to the address may come to one of those sockets. `fds` may be NULL.
bool socket_listens_at(const GArray *fds, const Address *address);

// The pending errno value, or 0. Taking it clears it.
int socket_take_error(int fd);

// How many bytes the peer has yet to acknowledge; 0 once it never will.
size_t socket_unacknowledged(int fd);

// How many bytes have arrived and are yet to be read.
size_t socket_unread(int fd);

// Makes the coming close a reset, which drops what is unacknowledged.
void socket_reset_on_close(int fd);
