#include "wire/tee/handshake.h"

#include "wire/net/alpn.h"
#include "wire/net/socket.h"
#include "wire/net/tls_failure.h"

// What a plain server is taken to speak. A client that offers h2 alone knows that it does.
#define PLAIN_PROTOCOLS SPAN(ALPN_HTTP1 "\x08http/1.0" ALPN_HTTP2)

// How a plain client begins if it speaks HTTP/2.
#define HTTP2_START "PRI "

enum {
    // For a plain client's first bytes. One that speaks HTTP/2 sends them as it connects.
    FIRST_BYTES_MS = 500,
    // No time limit: a server with one thread shakes hands only when it is free.
    SLOW_MS = 3000,
    // A client that leaves sooner, as a browser does with a spare connection, blames nobody.
    EARLY_CLOSE_MS = 500
};

struct Handshake {
    const Route *route;
    Transport *transports[2]; // by CaptureDirection, as are the polls
    uv_poll_t polls[2];
    uv_timer_t timer;
    int handles; // yet to be closed
    HandshakeHooks hooks;
    CaptureDirection turn;
    uint64_t asked_ms; // when the server's turn began
};

static Tls *tls_with(const Handshake *handshake, CaptureDirection side) {
    return handshake->transports[side]->tls;
}

static void on_handle_closed(uv_handle_t *handle) {
    Handshake *handshake = handle->data;
    if (--handshake->handles == 0)
        g_free(handshake);
}

void handshake_cancel(Handshake *handshake) {
    for (size_t i = 0; i < G_N_ELEMENTS(handshake->polls); i++) {
        if (handshake->polls[i].data)
            uv_close((uv_handle_t *)&handshake->polls[i], on_handle_closed);
    }
    uv_close((uv_handle_t *)&handshake->timer, on_handle_closed);
}

static void finish(Handshake *handshake, HandshakeOutcome outcome) {
    handshake_cancel(handshake);
    handshake->hooks.on_end(handshake->hooks.context, outcome);
}

static void fail(Handshake *handshake) {
    CaptureDirection side = handshake->turn;
    Tls *failed = tls_with(handshake, side);
    Tls *other = tls_with(handshake, capture_opposite(side));
    // One that only tried whether the port is open.
    bool just_left = side == CAPTURE_FROM_CLIENT && tls_peer_was_silent(failed);
    g_autofree char *failure = just_left ? NULL : tls_failure(failed);
    if (other && side == CAPTURE_FROM_SERVER) {
        tls_server_refuse(other, tls_peer_alert(failed));
        (void)tls_handshake(other);
    } else if (other) {
        // Unread session tickets would turn the close into a reset.
        char unwanted[TLS_RECEIVE_ROOM_MIN];
        (void)tls_receive(other, unwanted, sizeof unwanted);
        (void)tls_end(other, true);
    }
    finish(handshake, (HandshakeOutcome){.side = side, .failure = failure});
}

static void advance(Handshake *handshake);

static void on_ready(uv_poll_t *poll, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED) {
    Handshake *handshake = poll->data;
    if (poll == &handshake->polls[handshake->turn])
        advance(handshake);
    else if (uv_now(poll->loop) - handshake->asked_ms < EARLY_CLOSE_MS)
        finish(handshake, (HandshakeOutcome){.side = CAPTURE_FROM_CLIENT});
    else
        finish(handshake,
               (HandshakeOutcome){.side = CAPTURE_FROM_SERVER, .failure = TLS_NO_ANSWER});
}

static void on_slow(uv_timer_t *timer) {
    const Handshake *handshake = timer->data;
    handshake->hooks.on_slow(handshake->hooks.context);
}

// A plain client cannot be asked, but its first bytes show it. They stay in the socket, and so does
// the error of a reset, which a peek with nothing to read would take.
static Span protocols_of_plain_client(const Handshake *handshake) {
    int fd = handshake->transports[CAPTURE_FROM_CLIENT]->fd;
    char first[sizeof HTTP2_START - 1];
    if (handshake->route->protocols.len)
        return handshake->route->protocols;
    ssize_t count = socket_unread(fd) ? recv(fd, first, sizeof first, MSG_PEEK) : 0;
    return span_equal((Span){first, (size_t)MAX(count, 0)}, SPAN(HTTP2_START)) ? SPAN(ALPN_HTTP2)
                                                                               : SPAN_ABSENT;
}

static void ask_server(Handshake *handshake) {
    const Route *route = handshake->route;
    Transport *server = handshake->transports[CAPTURE_FROM_SERVER];
    const Tls *client = tls_with(handshake, CAPTURE_FROM_CLIENT);
    TlsHello hello = client ? tls_server_hello(client)
                            : (TlsHello){.protocols = protocols_of_plain_client(handshake)};
    g_autoptr(GString) allowed = g_string_new(NULL);
    if (route->protocols.len) {
        alpn_append_common(allowed, hello.protocols, route->protocols);
        hello.protocols = span_of_buffer(allowed);
    }
    server->tls = tls_client_open(route->upstream->tls, server->fd, route->upstream->host, &hello);
    handshake->turn = CAPTURE_FROM_SERVER;
    handshake->asked_ms = uv_now(handshake->timer.loop);
    uv_timer_start(&handshake->timer, on_slow, SLOW_MS, 0);
    if (client)
        uv_poll_start(&handshake->polls[CAPTURE_FROM_CLIENT], UV_DISCONNECT, on_ready);
}

static void answer_for_plain_server(const Route *route, Tls *client) {
    Span offered = tls_server_hello(client).protocols;
    g_autoptr(GString) fitting = g_string_new(NULL);
    alpn_append_common(fitting, route->protocols.len ? route->protocols : PLAIN_PROTOCOLS, offered);
    Span choices = fitting->len || route->protocols.len ? span_of_buffer(fitting) : offered;
    Span choice = SPAN("");
    alpn_take(&choices, &choice);
    tls_server_answer(client, choice);
}

static void pass_on_answer(Handshake *handshake) {
    uv_timer_stop(&handshake->timer);
    uv_poll_stop(&handshake->polls[CAPTURE_FROM_SERVER]);
    tls_server_answer(tls_with(handshake, CAPTURE_FROM_CLIENT),
                      tls_protocol(tls_with(handshake, CAPTURE_FROM_SERVER)));
    handshake->turn = CAPTURE_FROM_CLIENT;
}

static void advance(Handshake *handshake) {
    const Route *route = handshake->route;
    for (;;) {
        Tls *tls = tls_with(handshake, handshake->turn);
        HandshakeState state = tls_handshake(tls);
        if (state == HANDSHAKE_PAUSED && route->upstream->is_tls) {
            ask_server(handshake);
        } else if (state == HANDSHAKE_PAUSED) {
            answer_for_plain_server(route, tls);
        } else if (state == HANDSHAKE_WAITS) {
            uv_poll_start(&handshake->polls[handshake->turn],
                          UV_READABLE | (tls_unsent(tls) ? UV_WRITABLE : 0), on_ready);
            return;
        } else if (state == HANDSHAKE_FAILED) {
            fail(handshake);
            return;
        } else if (handshake->turn == CAPTURE_FROM_SERVER && route->tls) {
            pass_on_answer(handshake);
        } else {
            finish(handshake, (HandshakeOutcome){.is_done = true});
            return;
        }
    }
}

static void begin_for_plain_client(uv_timer_t *timer) {
    Handshake *handshake = timer->data;
    uv_poll_stop(&handshake->polls[CAPTURE_FROM_CLIENT]);
    ask_server(handshake);
    advance(handshake);
}

static void on_first_bytes(uv_poll_t *poll, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED) {
    begin_for_plain_client(&((Handshake *)poll->data)->timer);
}

static void begin(uv_timer_t *timer) {
    Handshake *handshake = timer->data;
    Transport *client = handshake->transports[CAPTURE_FROM_CLIENT];
    for (CaptureDirection side = CAPTURE_FROM_CLIENT; side <= CAPTURE_FROM_SERVER; side++) {
        int status =
            uv_poll_init(timer->loop, &handshake->polls[side], handshake->transports[side]->fd);
        if (status != 0) {
            finish(handshake, (HandshakeOutcome){.side = side, .failure = uv_strerror(status)});
            return;
        }
        handshake->polls[side].data = handshake;
        handshake->handles++;
    }
    if (handshake->route->tls) {
        client->tls = tls_server_open(handshake->route->tls, client->fd);
        advance(handshake);
    } else {
        uv_poll_start(&handshake->polls[CAPTURE_FROM_CLIENT], UV_READABLE, on_first_bytes);
        uv_timer_start(timer, begin_for_plain_client,
                       handshake->route->protocols.len ? 0 : FIRST_BYTES_MS, 0);
    }
}

Handshake *handshake_start(uv_loop_t *loop, const Route *route, Transport *client,
                           Transport *server, HandshakeHooks hooks) {
    Handshake *handshake = g_new(Handshake, 1);
    *handshake = (Handshake){route, {client, server}, .handles = 1, .hooks = hooks};
    uv_timer_init(loop, &handshake->timer);
    handshake->timer.data = handshake;
    uv_timer_start(&handshake->timer, begin, 0, 0);
    return handshake;
}
