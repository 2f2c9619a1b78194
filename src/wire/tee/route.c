#include "wire/tee/route.h"

#include "core/base/error.h"
#include "wire/net/socket.h"
#include "wire/net/tls_name.h"

#include <unistd.h>

void route_stop_listening(Route *route) {
    for (guint i = 0; route->fds && i < route->fds->len; i++)
        close(g_array_index(route->fds, int, i));
    g_clear_pointer(&route->fds, g_array_unref);
}

static void clear_route(gpointer item) {
    Route *route = item;
    route_stop_listening(route);
    g_clear_pointer(&route->tls, tls_server_free);
    g_clear_pointer(&route->listen, address_free);
    g_clear_pointer(&route->upstream, address_free);
}

static bool prepare(Route *route, const RouteOptions *options, size_t index, GError **error) {
    route->protocols = options->protocols;
    route->listen = address_parse("--listen", options->listens[index], ADDRESS_TO_LISTEN, error);
    if (route->listen)
        route->upstream =
            address_parse("--upstream", options->upstreams[index], ADDRESS_TO_CONNECT, error);
    return route->upstream && address_resolve(route->listen, error) &&
           address_resolve(route->upstream, error) &&
           address_prepare_tls(route->upstream, &options->upstream_tls[index], error);
}

// A client too old for SNI may still use the server's name, and one that came through a port
// mapping used an address that is not the socket's.
static bool prepare_listener(Route *route, const RouteOptions *options, size_t index,
                             GError **error) {
    if (!route->listen->is_tls)
        return true;
    const char *known[] = {options->upstream_tls[index].server_name,
                           route->listen->host,
                           route->upstream->host,
                           "localhost",
                           "127.0.0.1",
                           "::1"};
    const char *hosts[G_N_ELEMENTS(known) + 1] = {0};
    for (size_t i = 0, count = 0; i < G_N_ELEMENTS(known); i++) {
        Span host = span_of_string(known[i]);
        if ((is_dns_name(host) || is_ip_address(host)) && !g_strv_contains(hosts, known[i]))
            hosts[count++] = known[i];
    }
    return (route->tls = tls_server_new(&options->listener_tls, hosts, error)) != NULL;
}

bool routes_listen_at(const GArray *routes, const Address *address) {
    for (guint i = 0; i < routes->len; i++) {
        if (socket_listens_at(g_array_index(routes, Route, i).fds, address))
            return true;
    }
    return false;
}

bool routes_have_named_upstream(const GArray *routes) {
    for (guint i = 0; i < routes->len; i++) {
        if (g_array_index(routes, Route, i).upstream->has_name)
            return true;
    }
    return false;
}

static bool check_no_loop(const GArray *routes, const SocketAddress *listener, GError **error) {
    for (guint i = 0; i < routes->len; i++) {
        const Address *upstream = g_array_index(routes, Route, i).upstream;
        if (address_leads_to(upstream, listener))
            return fail_with(error,
                             "--upstream %s is the recorder's own --listen address, so traffic "
                             "would loop; give the server's address%s",
                             upstream->text,
                             is_remote_name(span_of_string(upstream->host))
                                 ? ", by number if its name now leads to this machine"
                                 : "");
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
        if (i == 0)
            socket_address_format(&bound, route->bound);
        if (!check_no_loop(routes, &bound, error))
            return false;
    }
    return route->fds != NULL;
}

GArray *routes_open(const RouteOptions *options, GError **error) {
    g_autoptr(GArray) routes = g_array_new(FALSE, TRUE, sizeof(Route));
    g_array_set_clear_func(routes, clear_route);
    for (guint i = 0; options->listens[i]; i++) {
        g_array_set_size(routes, i + 1);
        if (!prepare(&g_array_index(routes, Route, i), options, i, error))
            return NULL;
    }
    for (guint i = 0; i < routes->len; i++) {
        Route *route = &g_array_index(routes, Route, i);
        if (!listen_on(routes, route, error) || !prepare_listener(route, options, i, error))
            return NULL;
    }
    return g_steal_pointer(&routes);
}

const TlsServer *routes_local_ca(const GArray *routes) {
    for (guint i = 0; i < routes->len; i++) {
        const TlsServer *server = g_array_index(routes, Route, i).tls;
        if (server && tls_server_ca_path(server))
            return server;
    }
    return NULL;
}
