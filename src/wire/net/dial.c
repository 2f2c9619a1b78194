#include "wire/net/dial.h"

#include "wire/net/socket.h"

#include <errno.h>
#include <unistd.h>

struct Dial {
    uv_loop_t *loop;
    Address *address;
    DialDone done;
    void *context;
    size_t first; // index of the address that was tried first
    size_t tried;
    int fd;
    int cause;
    uv_handle_t *waiting; // a poll of `fd`, or a timer that will report the failure
};

static size_t current_index(const Dial *dial) {
    return (dial->first + dial->tried) % dial->address->resolved_count;
}

static void stop_waiting(Dial *dial) {
    uv_close(g_steal_pointer(&dial->waiting), (uv_close_cb)g_free);
}

static void finish(Dial *dial, int fd, int cause) {
    Dial finished = *dial;
    g_free(dial);
    finished.done(finished.context, fd, cause);
}

static void give_up_address(Dial *dial, int cause) {
    // A refusal says more than that another of the addresses has no route.
    if (dial->cause != ECONNREFUSED)
        dial->cause = cause;
    if (dial->fd >= 0)
        close(dial->fd);
    dial->fd = -1;
    dial->tried++;
}

// Where nothing listens on a local port, the kernel may pick that very port as the source, and
// the socket then hears its own bytes as an answer.
static bool is_connected_to_itself(const Dial *dial) {
    SocketAddress local = socket_address_of(dial->fd);
    return socket_address_equal(&local, &dial->address->resolved[current_index(dial)]);
}

static void try_addresses(Dial *dial);

static void on_outcome(uv_poll_t *poll, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED) {
    Dial *dial = poll->data;
    stop_waiting(dial);
    int cause = socket_take_error(dial->fd);
    if (!cause && is_connected_to_itself(dial)) {
        socket_reset_on_close(dial->fd);
        cause = ECONNREFUSED;
    }
    if (!cause || cause == ECONNRESET || cause == EPIPE) {
        dial->address->preferred = current_index(dial);
        finish(dial, dial->fd, cause);
        return;
    }
    give_up_address(dial, cause);
    try_addresses(dial);
}

// Returns 0 or an errno value.
static int begin_connecting(Dial *dial, const SocketAddress *target) {
    dial->fd = socket_new(target);
    if (dial->fd < 0 ||
        (connect(dial->fd, &target->any, socket_address_size(target)) != 0 && errno != EINPROGRESS))
        return errno;
    uv_poll_t *poll = g_new(uv_poll_t, 1);
    int status = uv_poll_init(dial->loop, poll, dial->fd);
    if (status != 0) {
        g_free(poll);
        return -status;
    }
    poll->data = dial;
    dial->waiting = (uv_handle_t *)poll;
    uv_poll_start(poll, UV_WRITABLE, on_outcome);
    return 0;
}

static void report_failure(uv_timer_t *timer) {
    Dial *dial = timer->data;
    stop_waiting(dial);
    finish(dial, -1, dial->cause);
}

static void try_addresses(Dial *dial) {
    while (dial->tried < dial->address->resolved_count) {
        int cause = begin_connecting(dial, &dial->address->resolved[current_index(dial)]);
        if (!cause)
            return;
        give_up_address(dial, cause);
    }
    uv_timer_t *timer = g_new(uv_timer_t, 1);
    uv_timer_init(dial->loop, timer);
    timer->data = dial;
    dial->waiting = (uv_handle_t *)timer;
    uv_timer_start(timer, report_failure, 0, 0);
}

Dial *dial_start(uv_loop_t *loop, Address *address, DialDone done, void *context) {
    g_assert(address->resolved_count > 0);
    Dial *dial = g_new(Dial, 1);
    *dial = (Dial){.loop = loop,
                   .address = address,
                   .done = done,
                   .context = context,
                   .first = address->preferred,
                   .fd = -1};
    try_addresses(dial);
    return dial;
}

void dial_cancel(Dial *dial) {
    stop_waiting(dial);
    if (dial->fd >= 0)
        close(dial->fd);
    g_free(dial);
}
