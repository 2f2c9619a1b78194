#include "wire/tee/resolver.h"

// The thread touches only `found`, since it may outlive the route.
typedef struct {
    Route *route;
    Address *found;
} NameLookup;

static void look_up(void *job) {
    (void)address_resolve(((NameLookup *)job)->found, NULL);
}

static void lookup_free(void *job) {
    address_free(((NameLookup *)job)->found);
    g_free(job);
}

static void begin_next(Resolver *resolver) {
    if (resolver->background.is_busy || g_queue_is_empty(&resolver->waiting))
        return;
    NameLookup *lookup = g_new(NameLookup, 1);
    lookup->route = g_queue_peek_head(&resolver->waiting);
    lookup->found = address_parse("", lookup->route->upstream->text, ADDRESS_TO_CONNECT, NULL);
    background_run(&resolver->background, lookup);
}

// A name server may give them in another order each time.
static bool has_same_addresses(const Address *a, const Address *b) {
    size_t shared = 0;
    for (size_t i = 0; i < a->resolved_count; i++) {
        for (size_t k = 0; k < b->resolved_count; k++)
            shared += socket_address_equal(&a->resolved[i], &b->resolved[k]);
    }
    return shared == a->resolved_count && shared == b->resolved_count;
}

static bool has_loopback(const Address *address) {
    for (size_t i = 0; i < address->resolved_count; i++) {
        if (socket_address_is_loopback(&address->resolved[i]))
            return true;
    }
    return false;
}

// People point a server's name at this machine to bring its clients to the recorder, perhaps
// through a port mapping that cannot be seen from here.
static bool may_loop(const GArray *routes, const Address *known, const Address *found) {
    return (has_loopback(found) && !has_loopback(known)) || routes_listen_at(routes, found);
}

static void take_answer(Resolver *resolver, Route *route, Address *found) {
    Address *upstream = route->upstream;
    if (!found->resolved_count || has_same_addresses(upstream, found))
        return;
    if (may_loop(resolver->routes, upstream, found)) {
        if (!route->told_of_loop)
            notices_warn(resolver->notices,
                         "the name of the upstream %s now leads to this machine, so traffic might "
                         "loop; its earlier address stays in use",
                         upstream->text);
        route->told_of_loop = true;
        return;
    }
    g_free(upstream->resolved);
    upstream->resolved = g_steal_pointer(&found->resolved);
    upstream->resolved_count = found->resolved_count;
    upstream->preferred = 0;
    route->moves++;
}

static void on_looked_up(void *owner, void *job) {
    Resolver *resolver = owner;
    NameLookup *lookup = job;
    g_queue_pop_head(&resolver->waiting);
    lookup->route->resolved_ms = uv_now(resolver->background.done.loop);
    take_answer(resolver, lookup->route, lookup->found);
    resolver->on_answer(resolver->owner, lookup->route);
    begin_next(resolver);
}

bool resolver_start(Resolver *resolver, uv_loop_t *loop, GError **error) {
    bool has_names = false;
    for (guint i = 0; i < resolver->routes->len; i++) {
        Route *route = &g_array_index(resolver->routes, Route, i);
        route->resolved_ms = uv_now(loop);
        has_names |= route->has_name;
    }
    resolver->background = (Background){look_up, on_looked_up, lookup_free, .owner = resolver};
    return !has_names || background_start(&resolver->background, loop, "looking up names", error);
}

void resolver_ask(Resolver *resolver, const Route *route) {
    if (!g_queue_find(&resolver->waiting, route))
        g_queue_push_tail(&resolver->waiting, (void *)route);
    begin_next(resolver);
}

void resolver_stop(Resolver *resolver) {
    background_stop(&resolver->background);
    g_queue_clear(&resolver->waiting);
}
