// A connected socket, with or without TLS. tls.h says what each call does with it.
#pragma once

#include "wire/net/tls.h"

#include <sys/socket.h>
#include <unistd.h>

typedef struct {
    int fd;   // -1 if there is none
    Tls *tls; // NULL in clear
} Transport;

static inline ssize_t transport_receive(Transport transport, char *place, size_t room) {
    return transport.tls ? tls_receive(transport.tls, place, room)
                         : recv(transport.fd, place, room, 0);
}

// Whether receiving would tell of an end of which polling will not.
static inline bool transport_end_is_waiting(Transport transport) {
    return transport.tls && tls_end_is_waiting(transport.tls);
}

static inline ssize_t transport_send(Transport transport, Span bytes) {
    if (transport.tls)
        return tls_send(transport.tls, bytes);
    return bytes.len ? send(transport.fd, bytes.ptr, bytes.len, MSG_NOSIGNAL) : 0;
}

// Bytes that it has taken and the kernel has not. Sending nothing flushes them.
static inline size_t transport_unsent(Transport transport) {
    return transport.tls ? tls_unsent(transport.tls) : 0;
}

// Whether to poll for room, for a caller that has more to send or has not.
static inline bool transport_awaits_room(Transport transport, bool has_more) {
    return transport_unsent(transport) ||
           (has_more && !(transport.tls && tls_is_renegotiating(transport.tls)));
}

// The protocol that ALPN agreed on, such as "h2"; empty if none.
static inline Span transport_protocol(Transport transport) {
    return transport.tls ? tls_protocol(transport.tls) : SPAN("");
}

// Says nothing more to the peer.
static inline void transport_close(Transport *transport) {
    g_clear_pointer(&transport->tls, tls_free);
    if (transport->fd >= 0)
        close(transport->fd);
    transport->fd = -1;
}
