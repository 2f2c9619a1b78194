// An ADDR as the user writes it: PORT (on 127.0.0.1), HOST:PORT, [::1]:PORT or http://HOST:PORT.
#pragma once

#include "wire/net/socket_address.h"

#include <glib.h>

typedef struct {
    char *host; // without brackets
    uint16_t port;
    char *text; // HOST:PORT or [HOST]:PORT, for messages and captures
    // From address_resolve: all that the host stands for, in the resolver's order.
    SocketAddress *resolved;
    size_t resolved_count;
    size_t preferred; // the one that last took a connection
} Address;

typedef enum {
    ADDRESS_TO_CONNECT,
    ADDRESS_TO_LISTEN // allows port 0, which is any free port
} AddressUse;

// `flag`, such as "--to", is for the error message.
Address *address_parse(const char *flag, const char *text, AddressUse use, GError **error);

// Blocks while it looks the host up.
bool address_resolve(Address *address, GError **error);

void address_free(Address *address);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Address, address_free)
