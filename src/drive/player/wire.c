#include "drive/player/wire.h"

#include <errno.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_SIZE = 64 * 1024
};

int64_t wires_now_us(const Wires *wires) {
    return g_get_monotonic_time() - wires->start_us;
}

static void note_data(Wire *wire, HttpSide from, Span bytes) {
    HttpEvent event = {++wire->wires->events, wires_now_us(wire->wires)};
    capture_write_data(wire->wires->capture, wire->connection,
                       from == HTTP_CLIENT ? CAPTURE_FROM_CLIENT : CAPTURE_FROM_SERVER, event.t_us,
                       bytes);
    http_connection_data(wire->http, from, bytes, event);
}

static void note_end(Wire *wire) {
    CaptureWriter *capture = wire->wires->capture;
    wire->ended = true;
    if (wire->was_reset) {
        capture_write_reset(capture, wire->connection, CAPTURE_FROM_SERVER,
                            wires_now_us(wire->wires));
        http_connection_reset(wire->http, HTTP_SERVER);
    } else {
        capture_write_fin(capture, wire->connection, CAPTURE_FROM_SERVER,
                          wires_now_us(wire->wires));
        http_connection_fin(wire->http, HTTP_SERVER);
    }
}

static bool read_some(Wire *wire) {
    char buffer[READ_SIZE];
    ssize_t got = recv(wire->fd, buffer, sizeof buffer, 0);
    if (got > 0) {
        wire->received += (size_t)got;
        note_data(wire, HTTP_SERVER, (Span){buffer, (size_t)got});
    } else if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
        // EPIPE is a reset that came after the host's orderly close.
        wire->was_reset |= got < 0 && errno != EPIPE;
        note_end(wire);
    }
    return got > 0;
}

static void on_poll(uv_poll_t *poll, int status, int events) {
    Wire *wire = poll->data;
    if (status < 0) {
        // libuv has stopped polling, but what came before the error is still there.
        while (read_some(wire)) {
        }
        if (!wire->ended)
            note_end(wire);
    } else if (events & UV_READABLE) {
        read_some(wire);
    }
    if (events & UV_WRITABLE && !wire->ended)
        wire_flush(wire);
    wire->changed(wire->context);
}

Wire *wire_open(Wires *wires, int fd, void (*changed)(void *context), void *context) {
    Span address = span_of_string(wires->address->text);
    CaptureEndpoints endpoints = {
        .listen = address, .upstream = address, .scheme = SPAN("http"), .exact = true};
    Wire *wire = g_new(Wire, 1);
    *wire =
        (Wire){.http = http_connection_new(true),
               .wires = wires,
               .fd = fd,
               .out = g_string_new(NULL),
               .connection = capture_write_open(wires->capture, wires_now_us(wires), &endpoints),
               .changed = changed,
               .context = context};
    uv_poll_init(wires->loop, &wire->poll, fd);
    wire->poll.data = wire;
    uv_poll_start(&wire->poll, UV_READABLE, on_poll);
    return wire;
}

void wire_queue(Wire *wire, Span bytes) {
    span_append(wire->out, bytes);
    wire->queued += bytes.len;
}

void wire_flush(Wire *wire) {
    Span unsent = span_from(span_of_buffer(wire->out), wire->out_start);
    ssize_t sent = unsent.len ? send(wire->fd, unsent.ptr, unsent.len, MSG_NOSIGNAL) : 0;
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
    bool awaits_room = wire->out->len && !failed;
    if (awaits_room != wire->awaits_room)
        uv_poll_start(&wire->poll, UV_READABLE | (awaits_room ? UV_WRITABLE : 0), on_poll);
    wire->awaits_room = awaits_room;
}

// A host's FIN acknowledges all that had reached it. A reset acknowledges nothing, even of what
// the host has read.
uint64_t wire_unheard_from(const Wire *wire) {
    int unacknowledged = 0;
    if (!wire->ended || wire->was_reset || ioctl(wire->fd, SIOCOUTQ, &unacknowledged) != 0)
        return wire->written;
    return wire->written - MIN(wire->written, (uint64_t)unacknowledged);
}

static void on_closed(uv_handle_t *poll) {
    Wire *wire = poll->data;
    http_connection_free(wire->http);
    g_string_free(wire->out, TRUE);
    g_free(wire);
}

void wire_close(Wire *wire) {
    Wires *wires = wire->wires;
    if (!wire->was_reset)
        capture_write_fin(wires->capture, wire->connection, CAPTURE_FROM_CLIENT,
                          wires_now_us(wires));
    capture_write_close(wires->capture, wire->connection, wires_now_us(wires));
    uv_close((uv_handle_t *)&wire->poll, on_closed);
    close(wire->fd);
}
