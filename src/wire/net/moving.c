#include "wire/net/moving.h"

enum {
    NAME_LIFETIME_US = 5 * G_USEC_PER_SEC
};

bool address_is_stale(const Address *address) {
    return address->has_name && g_get_monotonic_time() - address->resolved_us >= NAME_LIFETIME_US;
}

Address *address_copy_unresolved(const Address *address) {
    return address_parse("", address->text, ADDRESS_TO_CONNECT, NULL);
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

static char *warn_of_loop(Address *address) {
    if (address->told_of_loop)
        return NULL;
    address->told_of_loop = true;
    return g_strdup_printf("the name of %s now leads to this machine or to what is recorded, so "
                           "traffic might loop; its earlier address stays in use",
                           address->text);
}

char *address_move(Address *address, Address *found, bool leads_here) {
    address->resolved_us = g_get_monotonic_time();
    if (!found->resolved_count || has_same_addresses(address, found))
        return NULL;
    // People point a server's name at this machine to bring its clients to ofcap, perhaps through a
    // port mapping that cannot be seen from here.
    if (leads_here || (has_loopback(found) && !has_loopback(address)))
        return warn_of_loop(address);
    g_free(address->resolved);
    address->resolved = g_steal_pointer(&found->resolved);
    address->resolved_count = found->resolved_count;
    address->preferred = 0;
    address->moves++;
    return NULL;
}
