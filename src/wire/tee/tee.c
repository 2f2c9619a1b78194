#include "wire/tee/tee.h"

#include "wire/tee/descriptors.h"
#include "wire/tee/tls_notices.h"

static void on_client(void *owner, const void *route, int fd, const SocketAddress *client,
                      const SocketAddress *local) {
    relay_start(&((Tee *)owner)->relays, fd, client, local, route);
}

static bool has_room(const void *owner) {
    const Tee *tee = owner;
    return tee->relays.open.length < descriptors_connection_limit(tee->descriptors);
}

static void on_pause(void *owner) {
    Tee *tee = owner;
    if (!tee->told_of_pause)
        notices_warn(tee->notices,
                     "no file descriptors are left, with %u connections open: new clients wait "
                     "until one closes. Raise the limit with 'ulimit -n'",
                     tee->relays.open.length);
    tee->told_of_pause = true;
}

static void on_closed(void *owner) {
    acceptor_resume(&((Tee *)owner)->acceptor);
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

                 .unreachable = g_hash_table_new(NULL, NULL),
                 .told_of_tls = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                 .descriptors = descriptors_in_use()};
    acceptor_init(&tee->acceptor, loop, (AcceptorHooks){tee, on_client, has_room, on_pause});
    for (guint i = 0; i < routes->len; i++) {
        const Route *route = &g_array_index(routes, Route, i);
        acceptor_add(&tee->acceptor, route->fds, route);
    }
}

void tee_stop_listening(Tee *tee) {
    acceptor_stop(&tee->acceptor);
    for (guint i = 0; i < tee->routes->len; i++)
        route_stop_listening(&g_array_index(tee->routes, Route, i));
}

void tee_clear(Tee *tee) {
    acceptor_clear(&tee->acceptor);
    g_clear_pointer(&tee->told_of_tls, g_hash_table_unref);
    g_clear_pointer(&tee->unreachable, g_hash_table_unref);
}
