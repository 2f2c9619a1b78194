#include "drive/hosts/probe.h"

#include "core/base/error.h"
#include "decode/http2/opening.h"
#include "drive/hosts/probe_http2.h"
#include "wire/net/socket.h"
#include "wire/net/tls_failure.h"
#include "wire/net/tls_name.h"
#include "wire/net/transport.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum {
    POLL_MS = 10,
    REST_OF_ANSWER_MS = 100,
    LONGEST_HEAD = 64 * 1024,
    ONLY_HTTP2 = 1 // in the place of a status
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

static bool receive_more(const Probe *probe, Transport transport, GString *received) {
    char buffer[TLS_RECEIVE_ROOM_MIN];
    ssize_t count;
    do {
        bool is_readable =
            transport_end_is_waiting(transport) || wait_for(probe, transport.fd, POLLIN);
        count = is_readable ? transport_receive(transport, buffer, sizeof buffer) : 0;
    } while (count < 0 && errno == EAGAIN && !deadline_has_passed(probe->deadline));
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

static int ask(Probe probe, Transport transport, const char *authority) {
    g_autofree char *request =
        g_strdup_printf("GET %s HTTP/1.1\r\nHost: %s\r\nUser-Agent: ofcap\r\nAccept: */*\r\n"
                        "Connection: close\r\n\r\n",
                        probe.path, authority);
    // Over TLS, the alert that explains a failure may still be there to read.
    if (transport_send(transport, span_of_string(request)) < 0 && !transport.tls)
        return PROBE_OPEN;
    g_autoptr(GString) received = g_string_new(NULL);
    int status = PROBE_OPEN;
    while (status == PROBE_OPEN && received->len < LONGEST_HEAD &&
           receive_more(&probe, transport, received))
        status = http2_settings_begin(span_of_buffer(received))
                     ? ONLY_HTTP2
                     : final_status(span_of_buffer(received));
    // Leaving early would put a broken pipe in the server's output, or end a careless server.
    probe.deadline = deadline_in(REST_OF_ANSWER_MS);
    while (status != PROBE_OPEN && !deadline_has_passed(probe.deadline) &&
           receive_more(&probe, transport, g_string_truncate(received, 0)))
        continue;
    return status;
}

static int ask_http2(Probe probe, Transport transport, const char *authority) {
    g_autoptr(Http2Probe) http2 =
        http2_probe_new(transport.tls ? "https" : "http", authority, probe.path);
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (bool goes_on = true; goes_on;) {
        goes_on = http2_probe_reply(http2, bytes);
        (void)transport_send(transport, span_of_buffer(bytes));
        if (http2_probe_status(http2))
            probe.deadline.ms = MIN(probe.deadline.ms, deadline_in(REST_OF_ANSWER_MS).ms);
        goes_on = goes_on && !deadline_has_passed(probe.deadline) &&
                  receive_more(&probe, transport, g_string_truncate(bytes, 0));
    }
    return http2_probe_status(http2);
}

static bool completes_handshake(const Probe *probe, Transport transport) {
    HandshakeState state;
    while ((state = tls_handshake(transport.tls)) == HANDSHAKE_WAITS &&
           wait_for(probe, transport.fd, tls_unsent(transport.tls) ? POLLIN | POLLOUT : POLLIN))
        continue;
    return state == HANDSHAKE_DONE;
}

// The files are read only now, since a server may write its certificate as it starts. One that
// ofcap has started may have it for the name that the recordings ask for, which is not known here.
static int ask_over_tls(const Probe *probe, Address *address, int fd, const char *authority) {
    if (!address_prepare_tls(address, probe->tls, probe->error))
        return PROBE_FAILED;
    TlsHello hello = {.protocols = SPAN(ALPN_HTTP1 ALPN_HTTP2),
                      .name = probe->asks_for_localhost ? SPAN("localhost")
                                                        : authority_host(span_of_string(authority)),
                      .takes_any_name = probe->server != NULL};
    g_autoptr(Tls) tls = tls_client_open(address->tls, fd, address->host, &hello);
    Transport transport = {fd, tls};
    int result = !completes_handshake(probe, transport) ? PROBE_NO_HANDSHAKE
                 : !probe->path                         ? PROBE_OPEN
                 : span_equal(tls_protocol(tls), SPAN("h2"))
                     ? ask_http2(*probe, transport, authority)
                     : ask(*probe, transport, authority);
    g_autofree char *failure = result > PROBE_OPEN ? NULL : tls_failure(tls);
    if (tls_peer_lacks_certificate(tls))
        return PROBE_NO_CERTIFICATE;
    if (failure && !tls_peer_was_silent(tls)) {
        (void)fail_with(probe->error, "the TLS handshake with %s failed: %s", address->text,
                        failure);
        return PROBE_FAILED;
    }
    if (result == PROBE_NO_HANDSHAKE)
        return result;
    (void)tls_end(tls, true);
    // A close with the server's session tickets unread would be a reset.
    Probe brief = {.deadline = deadline_in(REST_OF_ANSWER_MS)};
    g_autoptr(GString) unwanted = g_string_new(NULL);
    (void)receive_more(&brief, transport, unwanted);
    return result;
}

// In clear, a host that has only HTTP/2 says so by sending its SETTINGS.
static int ask_again(const Probe *probe, const Address *address) {
    const SocketAddress *target = &address->resolved[address->preferred];
    Transport transport = {address->is_tls ? -1 : socket_new(target), NULL};
    int result = transport.fd >= 0 && connects(probe, transport.fd, target)
                     ? ask_http2(*probe, transport, probe->authority ?: address->text)
                     : PROBE_OPEN;
    transport_close(&transport);
    return result;
}

int probe_run(const Probe *probe, Address *address) {
    int result = PROBE_CLOSED;
    for (size_t i = 0; i < address->resolved_count && result == PROBE_CLOSED; i++) {
        int fd = socket_new(&address->resolved[i]);
        if (fd < 0)
            continue;
        if (connects(probe, fd, &address->resolved[i])) {
            address->preferred = i;
            const char *authority = probe->authority ?: address->text;
            result = address->is_tls && probe->tls ? ask_over_tls(probe, address, fd, authority)
                     : probe->path                 ? ask(*probe, (Transport){fd, NULL}, authority)
                                                   : PROBE_OPEN;
        }
        close(fd);
        if (result == ONLY_HTTP2)
            result = ask_again(probe, address);
    }
    return result;
}
