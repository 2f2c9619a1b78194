#include "wire/net/connector.h"

#include "core/base/arena.h"
#include "wire/net/dial.h"
#include "wire/net/tls_failure.h"

#include <errno.h>

struct Connector {
    uv_loop_t *loop;
    Address *address;
    Arena arena; // for the hello
    TlsHello hello;
    ConnectorDone done;
    void *context;
    Dial *dial;
    Transport transport;
    uv_poll_t *poll; // during the handshake
};

void connector_cancel(Connector *connector) {
    if (connector->dial)
        dial_cancel(connector->dial);
    if (connector->poll)
        uv_close((uv_handle_t *)connector->poll, (uv_close_cb)g_free);
    transport_close(&connector->transport);
    arena_clear(&connector->arena);
    g_free(connector);
}

static void finish(Connector *connector, bool is_connected, int cause, const char *failure) {
    Connector finished = *connector;
    Transport none = {-1, NULL};
    if (is_connected)
        connector->transport = none;
    connector_cancel(connector);
    finished.done(finished.context, is_connected ? finished.transport : none, cause, failure);
}

static void continue_handshake(uv_poll_t *poll, int status G_GNUC_UNUSED,
                               int events G_GNUC_UNUSED) {
    Connector *connector = poll->data;
    Tls *tls = connector->transport.tls;
    HandshakeState state = tls_handshake(tls);
    g_autofree char *failure = tls_failure(tls);
    if (state == HANDSHAKE_WAITS)
        uv_poll_start(poll, UV_READABLE | (tls_unsent(tls) ? UV_WRITABLE : 0), continue_handshake);
    else
        finish(connector, !failure, failure ? EPROTO : 0, failure);
}

static void on_dialled(void *context, int fd, int cause) {
    Connector *connector = context;
    const Address *address = connector->address;
    connector->dial = NULL;
    connector->transport.fd = fd;
    if (fd < 0 || !address->is_tls) {
        finish(connector, fd >= 0, cause, NULL);
        return;
    }
    g_autofree uv_poll_t *poll = g_new(uv_poll_t, 1);
    int status = uv_poll_init(connector->loop, poll, fd);
    if (status != 0) {
        finish(connector, false, -status, NULL);
        return;
    }
    poll->data = connector;
    connector->poll = g_steal_pointer(&poll);
    connector->transport.tls = tls_client_open(address->tls, fd, address->host, &connector->hello);
    continue_handshake(connector->poll, 0, 0);
}

Connector *connector_start(uv_loop_t *loop, Address *address, const TlsHello *hello,
                           ConnectorDone done, void *context) {
    g_assert(address->tls || !address->is_tls);
    Connector *connector = g_new(Connector, 1);
    *connector = (Connector){loop, address, .hello = *hello, done, context, .transport.fd = -1};
    connector->hello.name = arena_copy(&connector->arena, hello->name);
    connector->hello.protocols = arena_copy(&connector->arena, hello->protocols);
    connector->dial = dial_start(loop, address, on_dialled, connector);
    return connector;
}

void connector_time_out(Connector *connector) {
    finish(connector, false, ETIMEDOUT, connector->poll ? TLS_NO_ANSWER : NULL);
}
