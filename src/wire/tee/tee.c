#include "wire/tee/tee.h"

#include "wire/tee/descriptors.h"
#include "wire/tee/tls_notices.h"

#include <errno.h>

enum {
    // So that a burst of clients does not hold up the connections that are open.
    ACCEPTS_AT_ONCE = 32,
    RETRY_MS = 100
};

typedef struct {
    Tee *tee;
    int fd;
    uv_poll_t poll;
    SocketAddress local;
    const Route *route;
} Listener;

static void on_client_waiting(uv_poll_t *poll, int status, int events);

static void set_paused(Tee *tee, bool paused) {
    tee->paused = paused;
    uv_timer_stop(&tee->retry);
    for (guint i = 0; i < tee->listeners->len; i++) {
        uv_poll_t *poll = &g_array_index(tee->listeners, Listener, i).poll;
        uv_poll_start(poll, paused ? 0 : UV_READABLE, on_client_waiting);
    }
}

static void on_retry(uv_timer_t *timer) {
    set_paused(timer->data, false);
}

static void pause_accepting(Tee *tee) {
    if (!tee->told_of_pause)
        notices_warn(tee->notices,
                     "no file descriptors are left, with %u connections open: new clients wait "
                     "until one closes. Raise the limit with 'ulimit -n'",
                     tee->relays.open.length);
    tee->told_of_pause = true;
    set_paused(tee, true);
    // The shortage may be the whole machine's, and end without any connection closing.
    uv_timer_start(&tee->retry, on_retry, RETRY_MS, 0);
}

static bool has_room(const Tee *tee) {
    return tee->relays.open.length < descriptors_connection_limit(tee->descriptors);
}

// False with errno set.
static bool accept_client(Listener *listener) {
    SocketAddress client = {.v6 = {0}};
    socklen_t size = sizeof client;
    int fd = accept4(listener->fd, &client.any, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
        return false;
    SocketAddress local =
        socket_address_is_wildcard(&listener->local) ? socket_address_of(fd) : listener->local;
    relay_start(&listener->tee->relays, fd, &client, &local, listener->route);
    return true;
}

static void on_client_waiting(uv_poll_t *poll, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED) {
    Listener *listener = poll->data;
    if (!has_room(listener->tee)) {
        pause_accepting(listener->tee);
        return;
    }
    for (int i = 1; accept_client(listener); i++) {
        if (i == ACCEPTS_AT_ONCE || !has_room(listener->tee))
            return;
    }
    if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM)
        pause_accepting(listener->tee);
}

static void on_closed(void *owner) {
    Tee *tee = owner;
    if (tee->paused)
        set_paused(tee, false);
}

static void on_dialled(void *owner, const Address *upstream, int cause) {
    Tee *tee = owner;
    tee->failed_connects += cause != 0;
    if (cause && g_hash_table_add(tee->unreachable, (gpointer)upstream))
        notices_warn(tee->notices,
                     "cannot connect to the upstream %s: %s. Clients are reset until it answers; "
                     "recording goes on",
                     upstream->text, uv_strerror(-cause));
    else if (!cause && g_hash_table_remove(tee->unreachable, upstream))
        notices_say(tee->notices, "The upstream %s answers again.", upstream->text);
}

static void on_tls_trouble(void *owner, const Route *route, TlsTrouble trouble) {
    Tee *tee = owner;
    tee->tls_failures[trouble.side] += trouble.failure != NULL;
    tls_tell_trouble(tee->notices, tee->told_of_tls, route, trouble);
}

static void add_listeners(Tee *tee, const Route *route) {
    for (guint i = 0; i < route->fds->len; i++) {
        int fd = g_array_index(route->fds, int, i);
        Listener listener = {.tee = tee, .fd = fd, .local = socket_address_of(fd), .route = route};
        g_array_append_val(tee->listeners, listener);
    }
}

void tee_start(Tee *tee, uv_loop_t *loop, GArray *routes, EventBuffer *event_buffer,
               Notices *notices, Resolver *resolver) {
    *tee = (Tee){.relays = {.loop = loop,
                            .event_buffer = event_buffer,
                            .resolver = resolver,
                            .owner = tee,
                            .on_dialled = on_dialled,
                            .on_tls_trouble = on_tls_trouble,
                            .on_closed = on_closed},
                 .notices = notices,
                 .routes = routes,
                 .listeners = g_array_new(FALSE, FALSE, sizeof(Listener)),
                 .unreachable = g_hash_table_new(NULL, NULL),
                 .told_of_tls = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                 .descriptors = descriptors_in_use()};
    uv_timer_init(loop, &tee->retry);
    tee->retry.data = tee;
    for (guint i = 0; i < routes->len; i++)
        add_listeners(tee, &g_array_index(routes, Route, i));
    // Only now that the array has stopped moving may libuv point into it.
    for (guint i = 0; i < tee->listeners->len; i++) {
        Listener *listener = &g_array_index(tee->listeners, Listener, i);
        int status = uv_poll_init(loop, &listener->poll, listener->fd);
        if (status != 0)
            g_error("cannot poll a listening socket: %s", uv_strerror(status));
        listener->poll.data = listener;
    }
    set_paused(tee, false);
}

void tee_stop_listening(Tee *tee) {
    tee->paused = false;
    uv_close((uv_handle_t *)&tee->retry, NULL);
    for (guint i = 0; i < tee->listeners->len; i++) {
        Listener *listener = &g_array_index(tee->listeners, Listener, i);
        while (has_room(tee) && accept_client(listener)) {
        }
        uv_close((uv_handle_t *)&listener->poll, NULL);
    }
    for (guint i = 0; i < tee->routes->len; i++)
        route_stop_listening(&g_array_index(tee->routes, Route, i));
}

void tee_clear(Tee *tee) {
    g_clear_pointer(&tee->listeners, g_array_unref);
    g_clear_pointer(&tee->told_of_tls, g_hash_table_unref);
    g_clear_pointer(&tee->unreachable, g_hash_table_unref);
}
