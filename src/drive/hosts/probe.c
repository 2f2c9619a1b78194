#include "drive/hosts/probe.h"

#include "core/base/span.h"
#include "wire/net/socket.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum {
    POLL_MS = 10,
    REST_OF_ANSWER_MS = 100,
    LONGEST_HEAD = 64 * 1024
};

static bool wait_for(const Probe *probe, int fd, short events) {
    do {
        if (poll(&(struct pollfd){fd, events, 0}, 1, POLL_MS) > 0)
            return true;
    } while (!deadline_has_passed(probe->deadline) &&
             !(probe->server && supervisor_wait(probe->server, 0)));
    return false;
}

static bool connects(const Probe *probe, int fd, const SocketAddress *target) {
    if (connect(fd, &target->any, socket_address_size(target)) != 0 &&
        (errno != EINPROGRESS || !wait_for(probe, fd, POLLOUT) || socket_take_error(fd)))
        return false;
    // A socket that is given the very port that it calls is connected to itself.
    SocketAddress own = socket_address_of(fd);
    return !socket_address_equal(&own, target);
}

static bool receive_more(const Probe *probe, int fd, GString *received) {
    char buffer[16 * 1024];
    ssize_t count = wait_for(probe, fd, POLLIN) ? read(fd, buffer, sizeof buffer) : 0;
    if (count > 0)
        g_string_append_len(received, buffer, count);
    return count > 0;
}

// That of the first status line which is not an interim one's; else PROBE_OPEN.
static int final_status(Span received) {
    for (Span line; span_split(&received, '\n', &line) && received.ptr;) {
        size_t start = span_skip(line, span_until(line, 0, " "), " ");
        uint64_t status = 0;
        if (span_starts_with(line, SPAN("HTTP/")) &&
            span_to_uint64(span_slice(line, start, span_until(line, start, " \r")), &status) &&
            status >= 200 && status <= 999)
            return (int)status;
    }
    return PROBE_OPEN;
}

static int ask(Probe probe, int fd, const char *authority) {
    g_autofree char *request =
        g_strdup_printf("GET %s HTTP/1.1\r\nHost: %s\r\nUser-Agent: ofcap\r\nAccept: */*\r\n"
                        "Connection: close\r\n\r\n",
                        probe.path, authority);
    if (send(fd, request, strlen(request), MSG_NOSIGNAL) < 0)
        return PROBE_OPEN;
    g_autoptr(GString) received = g_string_new(NULL);
    int status = PROBE_OPEN;
    while (status == PROBE_OPEN && received->len < LONGEST_HEAD &&
           receive_more(&probe, fd, received))
        status = final_status(span_of_buffer(received));
    // Leaving early would put a broken pipe in the server's output, or end a careless server.
    probe.deadline = deadline_in(REST_OF_ANSWER_MS);
    while (status != PROBE_OPEN && !deadline_has_passed(probe.deadline) &&
           receive_more(&probe, fd, g_string_truncate(received, 0)))
        continue;
    return status;
}

int probe_run(const Probe *probe, Address *address) {
    int result = PROBE_CLOSED;
    for (size_t i = 0; i < address->resolved_count && result == PROBE_CLOSED; i++) {
        int fd = socket_new(&address->resolved[i]);
        if (fd < 0)
            continue;
        if (connects(probe, fd, &address->resolved[i])) {
            address->preferred = i;
            result = probe->path ? ask(*probe, fd, probe->authority ?: address->text) : PROBE_OPEN;
        }
        close(fd);
    }
    return result;
}
