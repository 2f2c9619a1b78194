#include "drive/serve/connection.h"

#include "core/base/terminal.h"
#include "drive/serve/protocol.h"
#include "wire/net/alpn.h"
#include "wire/net/tls_failure.h"

#include <errno.h>

#define TLS_HELLO_START SPAN("\x16\x03")

enum {
    READ_SIZE = 64 * 1024
};

typedef struct {
    ProtocolHost host;
    Transport transport;
    uv_poll_t poll;
    int events;
    GList link;
    bool is_in_handshake;
    GString *opening; // the first bytes, while they may be HTTP/2's preface
    const ProtocolMethods *methods;
    void *protocol;
    size_t out_start;
    bool client_ended;
    bool has_ended; // this side
} ClientConnection;

static void on_closed(uv_handle_t *poll) {
    ClientConnection *connection = poll->data;
    g_string_free(connection->host.out, TRUE);
    g_string_free(connection->opening, TRUE);
    g_free(connection);
}

static void close_connection(ClientConnection *connection) {
    if (connection->protocol)
        connection->methods->free(g_steal_pointer(&connection->protocol));
    peer_close(&connection->host.peer);
    g_queue_unlink(&connection->host.server->connections, &connection->link);
    uv_close((uv_handle_t *)&connection->poll, on_closed);
    transport_close(&connection->transport);
}

static void on_poll(uv_poll_t *poll, int status, int events);

static void await_events(ClientConnection *connection, int events) {
    if (events != connection->events)
        uv_poll_start(&connection->poll, connection->events = events, on_poll);
}

// False if the client has gone.
static bool send_output(ClientConnection *connection) {
    GString *out = connection->host.out;
    Span unsent = span_from(span_of_buffer(out), connection->out_start);
    ssize_t sent = transport_send(connection->transport, unsent);
    connection->out_start += (size_t)MAX(sent, 0);
    if (connection->out_start == out->len)
        g_string_truncate(out, connection->out_start = 0);
    return sent >= 0 || errno == EAGAIN || errno == EINTR;
}

// Closing at once would be a reset if the client has sent more, which may lose it the answer.
static void end_own_side(ClientConnection *connection) {
    connection->has_ended = true;
    if (connection->transport.tls)
        (void)tls_end(connection->transport.tls, true);
    else
        (void)shutdown(connection->transport.fd, SHUT_WR);
}

static void run_and_send(void *context) {
    ClientConnection *connection = context;
    ProtocolHost *host = &connection->host;
    bool is_alive = true;
    for (bool was_full = true; is_alive && was_full;) {
        if (connection->protocol && !host->closes)
            connection->methods->run(connection->protocol, connection->client_ended);
        was_full = host->out->len >= ENOUGH_OUTPUT;
        is_alive = send_output(connection);
        was_full &= !host->out->len;
    }
    host->closes |= connection->client_ended && !connection->protocol;
    if (is_alive && host->closes && !host->out->len && !connection->has_ended)
        end_own_side(connection);
    bool awaits_room = transport_awaits_room(connection->transport, host->out->len > 0);
    bool reads = !connection->client_ended && (host->out->len < ENOUGH_OUTPUT || !awaits_room);
    if (!is_alive || (connection->has_ended && connection->client_ended && !awaits_room))
        close_connection(connection);
    else
        await_events(connection, (reads ? UV_READABLE : 0) | (awaits_room ? UV_WRITABLE : 0));
}

static void tell_protocol(ClientConnection *connection, Span bytes) {
    span_append(connection->opening, bytes);
    Span opening = span_of_buffer(connection->opening);
    if (span_starts_with(HTTP2_PREFACE, opening) && opening.len < HTTP2_PREFACE.len)
        return;
    if (span_starts_with(opening, TLS_HELLO_START)) {
        terminal_warn("a client spoke TLS; to serve that, begin --listen with https://");
        connection->host.closes = true;
        return;
    }
    connection->methods = span_starts_with(opening, HTTP2_PREFACE) ? &HTTP2_SERVER : &HTTP1_SERVER;
    connection->protocol = connection->methods->open(&connection->host);
    connection->methods->receive(connection->protocol, opening);
}

static void receive(ClientConnection *connection) {
    char buffer[READ_SIZE];
    ssize_t got = transport_receive(connection->transport, buffer, sizeof buffer);
    Span bytes = {buffer, (size_t)MAX(got, 0)};
    connection->client_ended |= got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR) ||
                                transport_end_is_waiting(connection->transport);
    if (!bytes.len || connection->host.closes)
        return;
    if (connection->protocol)
        connection->methods->receive(connection->protocol, bytes);
    else
        tell_protocol(connection, bytes);
}

// False unless it is done. The connection may be gone then.
static bool continue_handshake(ClientConnection *connection) {
    Tls *tls = connection->transport.tls;
    HandshakeState state = tls_handshake(tls);
    if (state == HANDSHAKE_PAUSED) {
        g_autoptr(GString) common = g_string_new(NULL);
        alpn_append_common(common, SPAN(ALPN_HTTP2 ALPN_HTTP1), tls_server_hello(tls).protocols);
        Span list = span_of_buffer(common);
        Span best = SPAN("");
        (void)alpn_take(&list, &best);
        tls_server_answer(tls, best);
        state = tls_handshake(tls);
    }
    if (state == HANDSHAKE_FAILED) {
        g_autofree char *failure = tls_peer_was_silent(tls) ? NULL : tls_failure(tls);
        if (failure)
            terminal_warn("no TLS with a client: %s", failure);
        close_connection(connection);
    } else if (state == HANDSHAKE_WAITS) {
        await_events(connection, UV_READABLE | (tls_unsent(tls) ? UV_WRITABLE : 0));
    } else {
        connection->is_in_handshake = false;
    }
    return state == HANDSHAKE_DONE;
}

static void on_poll(uv_poll_t *poll, int status, int events) {
    ClientConnection *connection = poll->data;
    if (status < 0) {
        close_connection(connection);
        return;
    }
    if (connection->is_in_handshake && !continue_handshake(connection))
        return;
    if (events & UV_READABLE)
        receive(connection);
    run_and_send(connection);
}

void connection_open(MockServer *server, int fd, const SocketAddress *client) {
    ClientConnection *connection = g_new(ClientConnection, 1);
    *connection = (ClientConnection){{server,
                                      {++server->connection_count, .is_tls = server->tls != NULL},
                                      g_string_new(NULL),
                                      .flush = run_and_send,
                                      .context = connection},
                                     {fd, server->tls ? tls_server_open(server->tls, fd) : NULL},
                                     .link = {.data = connection},
                                     .is_in_handshake = server->tls != NULL,
                                     .opening = g_string_new(NULL)};
    char *address = connection->host.peer.address;
    socket_address_format(client, address);
    *strrchr(address, ':') = '\0';
    g_queue_push_tail_link(&server->connections, &connection->link);
    uv_poll_init(server->loop, &connection->poll, fd);
    connection->poll.data = connection;
    await_events(connection, UV_READABLE);
}

void connections_close_all(MockServer *server) {
    while (server->connections.head)
        close_connection(server->connections.head->data);
}
