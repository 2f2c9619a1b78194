#include "wire/net/acceptor.h"

#include <errno.h>

enum {
    // So that a burst of clients does not hold up the connections that are open.
    ACCEPTS_AT_ONCE = 32,
    RETRY_MS = 100
};

typedef struct {
    Acceptor *acceptor;
    int fd;
    uv_poll_t poll;
    SocketAddress local;
    const void *tag;
} Listener;

static void on_client_waiting(uv_poll_t *poll, int status, int events);

static void set_paused(Acceptor *acceptor, bool is_paused) {
    acceptor->is_paused = is_paused;
    uv_timer_stop(&acceptor->retry);
    for (guint i = 0; i < acceptor->listeners->len; i++)
        uv_poll_start(&((Listener *)acceptor->listeners->pdata[i])->poll,
                      is_paused ? 0 : UV_READABLE, on_client_waiting);
}

static void on_retry(uv_timer_t *timer) {
    set_paused(timer->data, false);
}

static void pause_accepting(Acceptor *acceptor) {
    if (acceptor->hooks.on_pause)
        acceptor->hooks.on_pause(acceptor->hooks.owner);
    set_paused(acceptor, true);
    // The shortage may be the whole machine's, and end without any connection closing.
    uv_timer_start(&acceptor->retry, on_retry, RETRY_MS, 0);
}

static bool has_room(const Acceptor *acceptor) {
    return !acceptor->hooks.has_room || acceptor->hooks.has_room(acceptor->hooks.owner);
}

// False with errno set.
static bool accept_client(const Listener *listener) {
    SocketAddress client = {.v6 = {0}};
    socklen_t size = sizeof client;
    int fd = accept4(listener->fd, &client.any, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
        return false;
    SocketAddress local =
        socket_address_is_wildcard(&listener->local) ? socket_address_of(fd) : listener->local;
    const AcceptorHooks *hooks = &listener->acceptor->hooks;
    hooks->on_client(hooks->owner, listener->tag, fd, &client, &local);
    return true;
}

static void on_client_waiting(uv_poll_t *poll, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED) {
    const Listener *listener = poll->data;
    if (!has_room(listener->acceptor)) {
        pause_accepting(listener->acceptor);
        return;
    }
    for (int i = 1; accept_client(listener); i++) {
        if (i == ACCEPTS_AT_ONCE || !has_room(listener->acceptor))
            return;
    }
    if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM)
        pause_accepting(listener->acceptor);
}

void acceptor_init(Acceptor *acceptor, uv_loop_t *loop, AcceptorHooks hooks) {
    *acceptor = (Acceptor){hooks, .listeners = g_ptr_array_new_with_free_func(g_free)};
    uv_timer_init(loop, &acceptor->retry);
    acceptor->retry.data = acceptor;
}

void acceptor_add(Acceptor *acceptor, const GArray *fds, const void *tag) {
    for (guint i = 0; i < fds->len; i++) {
        int fd = g_array_index(fds, int, i);
        Listener *listener = g_new(Listener, 1);
        *listener = (Listener){acceptor, fd, .local = socket_address_of(fd), .tag = tag};
        g_ptr_array_add(acceptor->listeners, listener);
        int status = uv_poll_init(acceptor->retry.loop, &listener->poll, fd);
        if (status != 0)
            g_error("cannot poll a listening socket: %s", uv_strerror(status));
        listener->poll.data = listener;
    }
    set_paused(acceptor, false);
}

void acceptor_resume(Acceptor *acceptor) {
    if (acceptor->is_paused)
        set_paused(acceptor, false);
}

void acceptor_stop(Acceptor *acceptor) {
    acceptor->is_paused = false;
    uv_close((uv_handle_t *)&acceptor->retry, NULL);
    for (guint i = 0; i < acceptor->listeners->len; i++) {
        Listener *listener = acceptor->listeners->pdata[i];
        while (has_room(acceptor) && accept_client(listener)) {
        }
        uv_close((uv_handle_t *)&listener->poll, NULL);
    }
}

void acceptor_clear(Acceptor *acceptor) {
    g_clear_pointer(&acceptor->listeners, g_ptr_array_unref);
}
