// An ADDR as the user writes it: PORT (on 127.0.0.1), HOST:PORT, [::1]:PORT, http://HOST:PORT or
// https://HOST:PORT.
#pragma once

#include "wire/net/socket_address.h"
#include "wire/net/tls_client.h"

#include <glib.h>

typedef struct {
    char *host; // without brackets
    uint16_t port;
    char *text;    // HOST:PORT or [HOST]:PORT, for captures
    char *shown;   // the same, after https:// if it is that, for messages
    bool has_name; // the host is not given by number
    bool is_tls;
    TlsClient *tls; // from address_prepare_tls
    // From address_resolve: all that the host stands for, in the resolver's order.
    SocketAddress *resolved;
    size_t resolved_count;
    size_t preferred;    // the one that last took a connection
    int64_t resolved_us; // on the monotonic clock
    // From address_move:
    uint64_t moves;
    bool told_of_loop;
} Address;

typedef enum {
    ADDRESS_TO_CONNECT,
    ADDRESS_TO_LISTEN // allows port 0, which is any free port
} AddressUse;

// `flag`, such as "--to", is for the error message.
Address *address_parse(const char *flag, const char *text, AddressUse use, GError **error);

// Blocks while it looks the host up.
bool address_resolve(Address *address, GError **error);

// Needed before connecting to an https address, and harmless otherwise or again. The options' text
// outlives the address.
bool address_prepare_tls(Address *address, const TlsOptions *options, GError **error);

static inline Span address_scheme(const Address *address) {
    return address->is_tls ? SPAN("https") : SPAN("http");
}

void address_free(Address *address);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Address, address_free)

// Whether a connection to it, as it was resolved, may come to a socket that listens there.
bool address_leads_to(const Address *address, const SocketAddress *listener);
