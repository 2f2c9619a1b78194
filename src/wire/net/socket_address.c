#include "wire/net/socket_address.h"

#include <arpa/inet.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

static bool is_v4(const SocketAddress *address) {
    return address->any.sa_family == AF_INET;
}

socklen_t socket_address_size(const SocketAddress *address) {
    return is_v4(address) ? sizeof address->v4 : sizeof address->v6;
}

uint16_t socket_address_port(const SocketAddress *address) {
    return ntohs(is_v4(address) ? address->v4.sin_port : address->v6.sin6_port);
}

void socket_address_set_port(SocketAddress *address, uint16_t port) {
    *(is_v4(address) ? &address->v4.sin_port : &address->v6.sin6_port) = htons(port);
}

SocketAddress socket_address_of(int fd) {
    SocketAddress address = {.v6 = {0}};
    socklen_t size = sizeof address;
    (void)getsockname(fd, &address.any, &size);
    return address;
}

static SocketAddress unmapped(const SocketAddress *address) {
    if (is_v4(address) || !IN6_IS_ADDR_V4MAPPED(&address->v6.sin6_addr))
        return *address;
    return (SocketAddress){.v4 = {.sin_family = AF_INET,
                                  .sin_port = address->v6.sin6_port,
                                  .sin_addr.s_addr = address->v6.sin6_addr.s6_addr32[3]}};
}

void socket_address_format(const SocketAddress *address, char text[SOCKET_ADDRESS_TEXT_SIZE]) {
    SocketAddress plain = unmapped(address);
    char host[INET6_ADDRSTRLEN];
    if (is_v4(&plain))
        inet_ntop(AF_INET, &plain.v4.sin_addr, host, sizeof host);
    else
        inet_ntop(AF_INET6, &plain.v6.sin6_addr, host, sizeof host);
    g_snprintf(text, SOCKET_ADDRESS_TEXT_SIZE, is_v4(&plain) ? "%s:%u" : "[%s]:%u", host,
               socket_address_port(&plain));
}

bool socket_address_equal(const SocketAddress *a, const SocketAddress *b) {
    SocketAddress first = unmapped(a);
    SocketAddress second = unmapped(b);
    if (is_v4(&first) != is_v4(&second) || socket_address_port(a) != socket_address_port(b))
        return false;
    return is_v4(&first) ? first.v4.sin_addr.s_addr == second.v4.sin_addr.s_addr
                         : IN6_ARE_ADDR_EQUAL(&first.v6.sin6_addr, &second.v6.sin6_addr);
}

bool socket_address_is_wildcard(const SocketAddress *address) {
    SocketAddress plain = unmapped(address);
    return is_v4(&plain) ? plain.v4.sin_addr.s_addr == htonl(INADDR_ANY)
                         : IN6_IS_ADDR_UNSPECIFIED(&plain.v6.sin6_addr);
}

bool socket_address_is_loopback(const SocketAddress *address) {
    SocketAddress plain = unmapped(address);
    return is_v4(&plain) ? ntohl(plain.v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET
                         : IN6_IS_ADDR_LOOPBACK(&plain.v6.sin6_addr);
}

// Only this machine's own addresses can be bound.
static bool is_local(SocketAddress address) {
    socket_address_set_port(&address, 0);
    int fd = socket(address.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return false;
    bool local = bind(fd, &address.any, socket_address_size(&address)) == 0;
    close(fd);
    return local;
}

bool socket_address_reaches(const SocketAddress *target, const SocketAddress *listener) {
    SocketAddress to = unmapped(target);
    // Connecting to the wildcard means connecting to loopback.
    if (socket_address_is_wildcard(&to) && is_v4(&to))
        to.v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    else if (socket_address_is_wildcard(&to))
        to.v6.sin6_addr = in6addr_loopback;
    if (!socket_address_is_wildcard(listener))
        return socket_address_equal(&to, listener);
    return socket_address_port(&to) == socket_address_port(listener) &&
           (is_v4(&to) || !is_v4(listener)) && is_local(to);
}
