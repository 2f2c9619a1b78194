// Accepts clients on listening sockets. While descriptors are short, they wait in the kernel's
// queue.
#pragma once

#include "wire/net/socket_address.h"

#include <glib.h>
#include <uv.h>

typedef struct {
    void *owner;
    // It takes over `fd`. `tag` is what the listening socket was added with.
    void (*on_client)(void *owner, const void *tag, int fd, const SocketAddress *client,
                      const SocketAddress *local);
    // These two may be NULL.
    bool (*has_room)(const void *owner);
    void (*on_pause)(void *owner);
} AcceptorHooks;

typedef struct {
    AcceptorHooks hooks;
    GPtrArray *listeners;
    uv_timer_t retry;
    bool is_paused;
} Acceptor;

void acceptor_init(Acceptor *acceptor, uv_loop_t *loop, AcceptorHooks hooks);

// `fds` is of int, and they stay the caller's.
void acceptor_add(Acceptor *acceptor, const GArray *fds, const void *tag);

// Call when a connection has closed, so that a pause need not last until the next try.
void acceptor_resume(Acceptor *acceptor);

// Takes in the clients that are already waiting, and no more.
void acceptor_stop(Acceptor *acceptor);

// Once the loop has ended. It may be zeroed.
void acceptor_clear(Acceptor *acceptor);
