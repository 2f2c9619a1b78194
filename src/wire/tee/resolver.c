#include "wire/tee/resolver.h"

// The thread gets a copy, since it may outlive the upstream.
static void look_up(void *copy) {
    (void)address_resolve(copy, NULL);
}

static void begin_next(Resolver *resolver) {
    if (!resolver->background.is_busy && !g_queue_is_empty(&resolver->waiting))
        background_run(&resolver->background,
                       address_copy_unresolved(g_queue_peek_head(&resolver->waiting)));
}

static void on_looked_up(void *owner, void *found) {
    Resolver *resolver = owner;
    resolver->on_answer(resolver->owner, g_queue_pop_head(&resolver->waiting), found);
    begin_next(resolver);
}

bool resolver_start(Resolver *resolver, uv_loop_t *loop, GError **error) {
    resolver->background =
        (Background){look_up, on_looked_up, (GDestroyNotify)address_free, .owner = resolver};
    return background_start(&resolver->background, loop, "looking up names", error);
}

void resolver_ask(Resolver *resolver, Address *upstream) {
    if (!g_queue_find(&resolver->waiting, upstream))
        g_queue_push_tail(&resolver->waiting, upstream);
    begin_next(resolver);
}

void resolver_stop(Resolver *resolver) {
    background_stop(&resolver->background);
    g_queue_clear(&resolver->waiting);
}
