#include "drive/hosts/port.h"

#include "core/base/error.h"
#include "wire/net/socket.h"

#include <errno.h>
#include <pthread.h>
#include <sys/un.h>
#include <unistd.h>

// Linux hands out ports from 32768 up by itself, to clients too, so one of those could be gone
// before a slow server binds it. These all have five digits, so that answers keep their length.
enum {
    FIRST_PORT = 20000,
    PORT_COUNT = 10000,
    STRIDE = 3571 // shares no factor with the count, so every port has its turn
};

static bool bind_fails(SocketAddress address, uint16_t port, int reuse) {
    socket_address_set_port(&address, port);
    int fd = socket_new(&address);
    if (fd < 0)
        return false;
    (void)setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof reuse);
    bool taken = bind(fd, &address.any, socket_address_size(&address)) != 0 && errno == EADDRINUSE;
    close(fd);
    return taken;
}

// `reuse` is SO_REUSEADDR, which not every server sets.
static bool is_taken(uint16_t port, int reuse) {
    return bind_fails((SocketAddress){.v4 = {.sin_family = AF_INET}}, port, reuse) ||
           bind_fails((SocketAddress){.v6 = {.sin6_family = AF_INET6}}, port, reuse);
}

bool port_is_held(uint16_t port) {
    return is_taken(port, true);
}

static uint16_t next_port(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int latest = -1;
    pthread_mutex_lock(&lock);
    latest = latest < 0 ? g_random_int_range(0, PORT_COUNT) : (latest + STRIDE) % PORT_COUNT;
    uint16_t port = (uint16_t)(FIRST_PORT + latest);
    pthread_mutex_unlock(&lock);
    return port;
}

// A claim is a name in the abstract socket namespace, which goes when its holder does.
int port_claim(uint16_t *port, GError **error) {
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    for (int tries = 0; fd >= 0 && tries < PORT_COUNT; tries++) {
        struct sockaddr_un name = {.sun_family = AF_UNIX};
        *port = next_port();
        g_snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "ofcap-port-%u", *port);
        if (!is_taken(*port, false) && bind(fd, (struct sockaddr *)&name, sizeof name) == 0)
            return fd;
    }
    error_set_errno(error, "cannot find a free port");
    if (fd >= 0)
        close(fd);
    return -1;
}
