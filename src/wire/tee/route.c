#include "wire/tee/route.h"

#include "core/base/error.h"
#include "wire/net/socket.h"

#include <unistd.h>

void route_stop_listening(Route *route) {
    for (guint i = 0; route->fds && i < route->fds->len; i++)
        close(g_array_index(route->fds, int, i));
    g_clear_pointer(&route->fds, g_array_unref);
}

static void clear_route(gpointer item) {
    Route *route = item;
    route_stop_listening(route);
    g_clear_pointer(&route->listen, address_free);
    g_clear_pointer(&route->upstream, address_free);
}

static bool prepare(Route *route, const char *listen, const char *upstream, GError **error) {
    route->listen = address_parse("--listen", listen, ADDRESS_TO_LISTEN, error);
    if (route->listen)
        route->upstream = address_parse("--upstream", upstream, ADDRESS_TO_CONNECT, error);
    if (route->upstream && (route->listen->is_tls || route->upstream->is_tls))
        return fail_with(error, "record does not speak TLS; give plain HTTP ports");
    return route->upstream && address_resolve(route->listen, error) &&
           address_resolve(route->upstream, error);
}

static bool check_no_loop(const GArray *routes, const SocketAddress *listener, GError **error) {
    for (guint i = 0; i < routes->len; i++) {
        const Address *upstream = g_array_index(routes, Route, i).upstream;
        for (size_t j = 0; j < upstream->resolved_count; j++) {
            if (socket_address_reaches(&upstream->resolved[j], listener))
                return fail_with(error,
                                 "--upstream %s is the recorder's own --listen address, so traffic "
                                 "would loop; give the server's address",
                                 upstream->text);
        }
    }
    return true;
}

// Loops are looked for before listening, when the port may still be the server's and the
// likelier mistake is worth naming, and again after, when port 0 has become a real one.
static bool listen_on(const GArray *routes, Route *route, GError **error) {
    for (size_t i = 0; i < route->listen->resolved_count; i++) {
        if (!check_no_loop(routes, &route->listen->resolved[i], error))
            return false;
    }
    route->fds = socket_listen(route->listen, error);
    for (guint i = 0; route->fds && i < route->fds->len; i++) {
        SocketAddress bound = socket_address_of(g_array_index(route->fds, int, i));
        if (!check_no_loop(routes, &bound, error))
            return false;
    }
    return route->fds != NULL;
}

GArray *routes_open(char *const *listens, char *const *upstreams, GError **error) {
    g_autoptr(GArray) routes = g_array_new(FALSE, TRUE, sizeof(Route));
    g_array_set_clear_func(routes, clear_route);
    for (guint i = 0; listens[i]; i++) {
        g_array_set_size(routes, i + 1);
        if (!prepare(&g_array_index(routes, Route, i), listens[i], upstreams[i], error))
            return NULL;
    }
    for (guint i = 0; i < routes->len; i++) {
        if (!listen_on(routes, &g_array_index(routes, Route, i), error))
            return NULL;
    }
    return g_steal_pointer(&routes);
}

void route_format_bound(const Route *route, char text[SOCKET_ADDRESS_TEXT_SIZE]) {
    SocketAddress bound = socket_address_of(g_array_index(route->fds, int, 0));
    socket_address_format(&bound, text);
}
