#include "drive/player/wire.h"

#include "drive/player/timers.h"
#include "wire/net/socket.h"
#include "wire/net/tls_failure.h"
#include "wire/net/tls_name.h"

#include <errno.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>

enum {
    READ_SIZE = 64 * 1024
};

int64_t wires_now_us(const Wires *wires) {
    return g_get_monotonic_time() - wires->start_us;
}

void wires_note_time_away(Wires *wires, uint64_t ms) {
    timers_postpone(wires->loop, ms);
    wires->away_ms += ms;
    uv_update_time(wires->loop);
}

// An address that names its server is asked for by that name, as any client would.
Connector *wires_connect(Wires *wires, const Transaction *recorded, Span protocols,
                         ConnectorDone done, void *context) {
    TlsHello hello = {.protocols = protocols};
    if (!is_remote_name(span_of_string(wires->address->host)))
        hello.name = authority_host(headers_find(&recorded->request->headers, SPAN("Host")));
    return connector_start(wires->loop, wires->address, &hello, done, context);
}

static void note_tls_failure(Wires *wires, uint64_t connection, const char *failure) {
    capture_write_tls_failed(wires->capture, connection, wires_now_us(wires), failure);
    wires->tls_failure = wires->tls_failure ?: g_strdup(failure);
}

void wires_note_failure(Wires *wires, int cause, const char *tls_failure) {
    Span address = span_of_string(wires->address->text);
    uint64_t connection =
        capture_write_open(wires->capture, wires_now_us(wires),
                           &(CaptureEndpoints){.upstream = address, .exact = true});
    if (tls_failure)
        note_tls_failure(wires, connection, tls_failure);
    else
        capture_write_connect_failed(wires->capture, connection, wires_now_us(wires),
                                     g_strerror(cause));
    capture_write_close(wires->capture, connection, wires_now_us(wires));
}

static void note_data(Wire *wire, HttpSide from, Span bytes) {
    HttpEvent event = {++wire->wires->events, wires_now_us(wire->wires)};
    capture_write_data(wire->wires->capture, wire->connection,
                       from == HTTP_CLIENT ? CAPTURE_FROM_CLIENT : CAPTURE_FROM_SERVER, event.t_us,
                       bytes);
    Span frames = decoder_data(wire->decoder, from, bytes, event);
    wire->http = decoder_http1(wire->decoder);
    if (from == HTTP_SERVER)
        span_append(wire->frames, frames);
}

static void note_end(Wire *wire) {
    CaptureWriter *capture = wire->wires->capture;
    g_autofree char *failure = wire->transport.tls ? tls_failure(wire->transport.tls) : NULL;
    if (failure)
        note_tls_failure(wire->wires, wire->connection, failure);
    wire->ended = true;
    if (wire->was_reset) {
        capture_write_reset(capture, wire->connection, CAPTURE_FROM_SERVER,
                            wires_now_us(wire->wires));
        decoder_reset(wire->decoder, HTTP_SERVER);
    } else {
        capture_write_fin(capture, wire->connection, CAPTURE_FROM_SERVER,
                          wires_now_us(wire->wires));
        decoder_fin(wire->decoder, HTTP_SERVER);
    }
}

static bool read_some(Wire *wire) {
    char buffer[READ_SIZE];
    ssize_t got = transport_receive(wire->transport, buffer, sizeof buffer);
    if (got > 0) {
        size_t known = wire_first_bytes(wire).len;
        memcpy(wire->first_bytes + known, buffer,
               MIN((size_t)got, sizeof wire->first_bytes - known));
        wire->received += (size_t)got;
        note_data(wire, HTTP_SERVER, (Span){buffer, (size_t)got});
    } else if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
        // EPIPE is a reset that came after the host's orderly close.
        wire->was_reset |= got < 0 && errno != EPIPE;
        note_end(wire);
    }
    return got > 0;
}

// Over TLS, a read may bring no bytes although the socket has more.
static void read_rest(Wire *wire) {
    while (!wire->ended &&
           (read_some(wire) || (!wire->ended && socket_unread(wire->transport.fd)))) {
    }
    if (!wire->ended)
        note_end(wire);
}

bool wires_read_sole(Wires *wires) {
    Wire *wire = wires->latest;
    if (wires->open_count != 1 || !wire || wire->ended || wire->transport.tls ||
        wire->awaits_room || (!read_some(wire) && !wire->ended))
        return false;
    wire->changed(wire->context);
    return true;
}

static void on_poll(uv_poll_t *poll, int status, int events) {
    Wire *wire = poll->data;
    if (status < 0) {
        // libuv has stopped polling, but what came before the error is still there.
        read_rest(wire);
    } else if (events & UV_READABLE && read_some(wire) &&
               transport_end_is_waiting(wire->transport)) {
        read_some(wire);
    }
    if ((events & UV_WRITABLE || wire->transport.tls) && !wire->ended)
        wire_flush(wire);
    wire->changed(wire->context);
}

Wire *wire_open(Wires *wires, Transport transport, void (*changed)(void *context), void *context) {
    Span address = span_of_string(wires->address->text);
    CaptureEndpoints endpoints = {.listen = address,
                                  .upstream = address,
                                  .scheme = address_scheme(wires->address),
                                  .exact = true};
    Decoder *decoder = decoder_new(true);
    Wire *wire = g_new(Wire, 1);
    *wire =
        (Wire){.decoder = decoder,
               .http = decoder_http1(decoder),
               .frames = g_string_new(NULL),
               .wires = wires,
               .transport = transport,
               .out = g_string_new(NULL),
               .connection = capture_write_open(wires->capture, wires_now_us(wires), &endpoints),
               .changed = changed,
               .context = context};
    wires->open_count++;
    wires->latest = wire;
    uv_poll_init(wires->loop, &wire->poll, transport.fd);
    wire->poll.data = wire;
    uv_poll_start(&wire->poll, UV_READABLE, on_poll);
    return wire;
}

void wire_pass_to(Wire *wire, void (*changed)(void *context), void *context) {
    wire->changed = changed;
    wire->context = context;
}

void wire_queue(Wire *wire, Span bytes) {
    span_append(wire->out, bytes);
    wire->queued += bytes.len;
}

void wire_flush(Wire *wire) {
    Span unsent = span_from(span_of_buffer(wire->out), wire->out_start);
    ssize_t sent = transport_send(wire->transport, unsent);
    // After a failure, reading goes on: the host's last words are often its answer.
    bool failed = sent < 0 && errno != EAGAIN && errno != EINTR;
    wire->was_reset |= failed && errno != EPIPE;
    if (sent > 0) {
        wire->written += (size_t)sent;
        wire->out_start += (size_t)sent;
        note_data(wire, HTTP_CLIENT, span_slice(unsent, 0, (size_t)sent));
    }
    if (wire->out_start == wire->out->len)
        g_string_truncate(wire->out, wire->out_start = 0);
    bool awaits_room = !failed && transport_awaits_room(wire->transport, wire->out->len > 0);
    if (awaits_room != wire->awaits_room)
        uv_poll_start(&wire->poll, UV_READABLE | (awaits_room ? UV_WRITABLE : 0), on_poll);
    wire->awaits_room = awaits_room;
}

// A host's FIN acknowledges all that had reached it. A reset acknowledges nothing, even of what
// the host has read.
uint64_t wire_unheard_from(const Wire *wire) {
    int unacknowledged = 0;
    if (!wire->ended || wire->was_reset ||
        ioctl(wire->transport.fd, SIOCOUTQ, &unacknowledged) != 0)
        return wire->written;
    const Tls *tls = wire->transport.tls;
    uint64_t unheard = tls ? tls_taken_within(tls, (size_t)unacknowledged + tls_unsent(tls))
                           : (size_t)unacknowledged;
    return wire->written - MIN(wire->written, unheard);
}

static void on_closed(uv_handle_t *poll) {
    Wire *wire = poll->data;
    decoder_free(wire->decoder);
    g_string_free(wire->frames, TRUE);
    g_string_free(wire->out, TRUE);
    g_free(wire);
}

void wire_close(Wire *wire) {
    Wires *wires = wire->wires;
    wires->open_count--;
    wires->latest = wires->latest == wire ? NULL : wires->latest;
    if (!wire->was_reset)
        capture_write_fin(wires->capture, wire->connection, CAPTURE_FROM_CLIENT,
                          wires_now_us(wires));
    capture_write_close(wires->capture, wire->connection, wires_now_us(wires));
    uv_close((uv_handle_t *)&wire->poll, on_closed);
    if (wire->transport.tls && !wire->was_reset)
        (void)tls_end(wire->transport.tls, true);
    transport_close(&wire->transport);
}
