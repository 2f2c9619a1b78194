// One numeric IPv4 or IPv6 address with its port.
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} SocketAddress;

enum {
    SOCKET_ADDRESS_TEXT_SIZE = INET6_ADDRSTRLEN + sizeof "[]:65535"
};

socklen_t socket_address_size(const SocketAddress *address);
uint16_t socket_address_port(const SocketAddress *address);
void socket_address_set_port(SocketAddress *address, uint16_t port);

// The local address of a socket.
SocketAddress socket_address_of(int fd);

// These take an IPv4 address that is mapped into IPv6 for the IPv4 address that it is.
// The text is 127.0.0.1:80 or [::1]:80.
void socket_address_format(const SocketAddress *address, char text[SOCKET_ADDRESS_TEXT_SIZE]);
bool socket_address_equal(const SocketAddress *a, const SocketAddress *b);
bool socket_address_is_wildcard(const SocketAddress *address);
bool socket_address_is_loopback(const SocketAddress *address);

// Whether a connection to `target` would arrive at a socket that listens on `listener`. Sends
// nothing.
bool socket_address_reaches(const SocketAddress *target, const SocketAddress *listener);
