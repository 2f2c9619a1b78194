#include "wire/net/socket.h"

#include "core/base/error.h"

#include <errno.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <unistd.h>

static void set_option(int fd, int level, int name, int value) {
    (void)setsockopt(fd, level, name, &value, sizeof value);
}

int socket_new(const SocketAddress *address) {
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    // Accepted sockets inherit this from their listener.
    if (fd >= 0)
        set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    return fd;
}

static int listen_on(const SocketAddress *address) {
    int fd = socket_new(address);
    if (fd < 0)
        return -1;
    set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
    if (address->any.sa_family == AF_INET6)
        set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (bind(fd, &address->any, socket_address_size(address)) == 0 && listen(fd, INT_MAX) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static const char *listening_advice(int cause) {
    switch (cause) {
    case EADDRINUSE:
        return "; choose another port, or move the program that has this one";
    case EACCES:
        return "; ports below 1024 need privileges";
    case EADDRNOTAVAIL:
        return "; it is not an address of this machine";
    default:
        return "";
    }
}

GArray *socket_listen(const Address *address, GError **error) {
    g_autoptr(GArray) fds = g_array_new(FALSE, FALSE, sizeof(int));
    uint16_t port = address->port;
    int cause = 0;
    bool fatal = false;
    for (size_t i = 0; i < address->resolved_count && !fatal; i++) {
        SocketAddress local = address->resolved[i];
        socket_address_set_port(&local, port);
        int fd = listen_on(&local);
        if (fd < 0) {
            cause = errno;
            // `localhost` names ::1 even where IPv6 is switched off.
            fatal = cause != EADDRNOTAVAIL && cause != EAFNOSUPPORT;
            continue;
        }
        g_array_append_val(fds, fd);
        local = socket_address_of(fd);
        port = socket_address_port(&local);
    }
    if (fds->len && !fatal)
        return g_steal_pointer(&fds);
    for (guint i = 0; i < fds->len; i++)
        close(g_array_index(fds, int, i));
    (void)fail_with(error, "cannot listen on %s: %s%s", address->text, g_strerror(cause),
                    listening_advice(cause));
    return NULL;
}

int socket_take_error(int fd) {
    int cause = 0;
    socklen_t size = sizeof cause;
    return getsockopt(fd, SOL_SOCKET, SO_ERROR, &cause, &size) == 0 ? cause : errno;
}

size_t socket_unacknowledged(int fd) {
    struct tcp_info info;
    socklen_t size = sizeof info;
    int count = 0;
    if (getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size) != 0 || info.tcpi_state == TCP_CLOSE ||
        ioctl(fd, SIOCOUTQ, &count) != 0)
        return 0;
    return (size_t)count;
}

size_t socket_unread(int fd) {
    int count = 0;
    return ioctl(fd, SIOCINQ, &count) == 0 ? (size_t)count : 0;
}

void socket_reset_on_close(int fd) {
    struct linger at_once = {.l_onoff = 1, .l_linger = 0};
    (void)setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

bool socket_listens_at(const GArray *fds, const Address *address) {
    for (guint i = 0; fds && i < fds->len; i++) {
        SocketAddress bound = socket_address_of(g_array_index(fds, int, i));
        if (address_leads_to(address, &bound))
            return true;
    }
    return false;
}
