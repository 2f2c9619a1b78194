// The sockets are polled by libuv but read and written here: its streams report a reset after data
// as an ordinary end, and would queue what a slow side does not take.
#include "wire/tee/relay.h"

#include "wire/net/dial.h"
#include "wire/net/socket.h"

#include <errno.h>
#include <unistd.h>

enum {
    READ_MAX = 256 * 1024,
    // Past this, over all connections, bytes stay in the kernel until the other side takes them.
    HELD_MAX = 8 * 1024 * 1024,
    RESET_CHECK_MS = 5,
    // How long a reset waits behind bytes that the other side does not read.
    RESET_TIMEOUT_MS = 10000
};

typedef struct Relay Relay;

typedef struct {
    Relay *relay;
    CaptureDirection direction; // of what this side sends
    int fd;
    uv_poll_t poll;
    int events;      // being polled for
    uint64_t offset; // bytes read from it
    bool ended;      // nothing more can be read from it
    int broken;      // the errno value with which it failed; it may still have bytes to read
    bool full;       // it took less than it was offered, so the other side is not read
    Span held;       // what it has yet to take, inside `buffer`
    char *buffer;
    size_t buffer_size;
} RelaySide;

struct Relay {
    Relays *relays;
    GList link;
    uint64_t number;
    Address *upstream;
    Dial *dial; // until the upstream has answered
    RelaySide sides[2];
    RelaySide *first_broken;
    bool client_sent_last;
    uv_timer_t reset_timer;
    uint64_t reset_progress;
    uint64_t reset_deadline_ms;
    int handles; // yet to be closed
};

static RelaySide *other(RelaySide *side) {
    return &side->relay->sides[capture_opposite(side->direction)];
}

static void record_at(const RelaySide *side, int64_t time_us, CaptureEvent event) {
    event.connection = side->relay->number;
    event.direction = side->direction;
    event.offset = event.type == CAPTURE_CLOSE ? 0 : side->offset;
    event.time_us = time_us;
    event_buffer_add(side->relay->relays->event_buffer, &event);
}

static void record(const RelaySide *side, CaptureEvent event) {
    record_at(side, event_buffer_now(side->relay->relays->event_buffer), event);
}

static void hold(RelaySide *side, Span bytes) {
    side->buffer = g_memdup2(bytes.ptr, bytes.len);
    side->buffer_size = bytes.len;
    side->held = (Span){side->buffer, bytes.len};
    side->relay->relays->held_bytes += bytes.len;
}

static void release_held(RelaySide *side) {
    side->relay->relays->held_bytes -= side->buffer_size;
    g_clear_pointer(&side->buffer, g_free);
    side->buffer_size = 0;
    side->held = SPAN_ABSENT;
    side->full = false;
}

// The kernel reports a failure once, to whichever call comes first.
static void note_failure(RelaySide *side, int cause) {
    if (cause && cause != EAGAIN && cause != EINTR && !side->broken) {
        side->broken = cause;
        if (!side->relay->first_broken)
            side->relay->first_broken = side;
        release_held(side);
    }
}

// Returns the bytes that it did not take, and could later.
static Span offer(RelaySide *to, Span bytes) {
    ssize_t sent = send(to->fd, bytes.ptr, bytes.len, MSG_NOSIGNAL);
    if (sent < 0)
        note_failure(to, errno);
    Span rest = to->broken ? SPAN_ABSENT : span_from(bytes, (size_t)MAX(sent, 0));
    to->full = rest.len > 0;
    return rest;
}

static void send_held(RelaySide *to) {
    if (to->held.len)
        to->held = offer(to, to->held);
    if (!to->held.len)
        release_held(to);
}

static void end_stream(RelaySide *from) {
    from->ended = true;
    // EPIPE is the kernel's word for a reset that came after a FIN.
    if (from->broken && from->broken != EPIPE)
        return;
    record(from, (CaptureEvent){.type = CAPTURE_FIN});
    (void)shutdown(other(from)->fd, SHUT_WR);
}

static void copy_from(RelaySide *from) {
    Relays *relays = from->relay->relays;
    RelaySide *to = other(from);
    size_t room;
    char *place = event_buffer_reserve(relays->event_buffer, &room);
    bool peeking = relays->held_bytes > HELD_MAX;
    ssize_t count = recv(from->fd, place, MIN(room, READ_MAX), peeking ? MSG_PEEK : 0);
    if (count < 0)
        note_failure(from, errno);
    if (count == 0 || (count < 0 && from->broken))
        end_stream(from);
    if (count <= 0)
        return;

    // Sending wakes the other side, which may do all its work before this thread runs again.
    int64_t read_us = event_buffer_now(relays->event_buffer);
    Span bytes = {place, (size_t)count};
    Span rest = offer(to, bytes);
    if (peeking) {
        bytes.len -= rest.len;
        if (!bytes.len)
            return;
        (void)recv(from->fd, place, bytes.len, MSG_TRUNC);
    } else if (rest.len) {
        hold(to, rest);
    }
    record_at(from, read_us, (CaptureEvent){.type = CAPTURE_DATA, .data = bytes});
    from->offset += bytes.len;
    relays->bytes[from->direction] += bytes.len;
    from->relay->client_sent_last = from->direction == CAPTURE_FROM_CLIENT;
}

static void on_handle_closed(uv_handle_t *handle) {
    RelaySide *side = handle->data;
    if (--side->relay->handles == 0)
        g_free(side->relay);
}

static void close_side(RelaySide *side) {
    if (side->broken)
        record(side, (CaptureEvent){.type = CAPTURE_RESET});
    if (side->poll.data)
        uv_close((uv_handle_t *)&side->poll, on_handle_closed);
    if (side->fd >= 0)
        close(side->fd);
    release_held(side);
}

static void close_relay(Relay *relay) {
    RelaySide *client = &relay->sides[CAPTURE_FROM_CLIENT];
    RelaySide *server = other(client);
    // If both have reset, the capture has them in that order.
    RelaySide *first = relay->first_broken ? relay->first_broken : client;
    close_side(first);
    close_side(other(first));
    record(client,
           (CaptureEvent){.type = CAPTURE_CLOSE, .totals = {client->offset, server->offset}});
    uv_close((uv_handle_t *)&relay->reset_timer, on_handle_closed);
    g_queue_unlink(&relay->relays->open, &relay->link);
    relay->relays->on_closed(relay->relays->owner);
}

static void settle(Relay *relay);

static void on_reset_check(uv_timer_t *timer) {
    settle(((RelaySide *)timer->data)->relay);
}

// Closing with a reset drops whatever has not arrived, so it waits its turn.
static bool reset_is_due(RelaySide *broken) {
    Relay *relay = broken->relay;
    const RelaySide *to = other(broken);
    uint64_t undelivered = to->held.len + socket_unacknowledged(to->fd);
    if (to->broken || (broken->ended && !undelivered))
        return true;
    uint64_t now = uv_now(relay->relays->loop);
    uint64_t delivered = broken->offset - undelivered;
    if (!relay->reset_deadline_ms || delivered != relay->reset_progress) {
        relay->reset_progress = delivered;
        relay->reset_deadline_ms = now + RESET_TIMEOUT_MS;
    }
    // No event tells of an acknowledgement. The longer nothing moves, the less often it is asked.
    uint64_t waited = now + RESET_TIMEOUT_MS - relay->reset_deadline_ms;
    uv_timer_start(&relay->reset_timer, on_reset_check, RESET_CHECK_MS + waited / 8, 0);
    return now >= relay->reset_deadline_ms;
}

static bool may_read(RelaySide *side) {
    return !side->ended && !other(side)->full && !other(side)->broken;
}

static void on_ready(uv_poll_t *poll, int status, int events) {
    RelaySide *side = poll->data;
    if (status < 0) {
        side->events = 0; // libuv has stopped polling
        note_failure(side, socket_take_error(side->fd));
    }
    if (events & UV_WRITABLE)
        send_held(side);
    if (events & UV_READABLE && may_read(side))
        copy_from(side);
    settle(side->relay);
}

static void update_polling(RelaySide *side) {
    int events = (may_read(side) ? UV_READABLE : 0) | (side->full ? UV_WRITABLE : 0);
    // After a FIN this event cannot occur, but asking for something lets a reset be heard.
    if (side->ended && !side->broken)
        events |= UV_PRIORITIZED;
    if (events != side->events)
        uv_poll_start(&side->poll, events, on_ready);
    side->events = events;
}

// After anything has happened: closes the relay, or says what it waits for next.
static void settle(Relay *relay) {
    RelaySide *client = &relay->sides[CAPTURE_FROM_CLIENT];
    RelaySide *server = other(client);
    RelaySide *broken = relay->first_broken;
    if (broken && reset_is_due(broken)) {
        socket_reset_on_close(other(broken)->fd);
        close_relay(relay);
    } else if (!broken && client->ended && server->ended) {
        close_relay(relay);
    } else {
        update_polling(client);
        update_polling(server);
    }
}

// Returns 0 or an errno value.
static int begin_polling(RelaySide *side) {
    int status = uv_poll_init(side->relay->relays->loop, &side->poll, side->fd);
    if (status == 0) {
        side->poll.data = side;
        side->relay->handles++;
    }
    return -status;
}

static void on_dialled(void *context, int fd, int cause) {
    Relay *relay = context;
    RelaySide *client = &relay->sides[CAPTURE_FROM_CLIENT];
    RelaySide *server = other(client);
    relay->dial = NULL;
    server->fd = fd;
    int failure = fd < 0 ? cause : begin_polling(server);
    if (!failure)
        failure = begin_polling(client);
    relay->relays->on_dialled(relay->relays->owner, relay->upstream, failure);
    if (failure) {
        record(server, (CaptureEvent){.type = CAPTURE_CONNECT_FAILED,
                                      .data = span_of_string(uv_strerror(-failure))});
        socket_reset_on_close(client->fd);
        close_relay(relay);
        return;
    }
    note_failure(server, cause);
    settle(relay);
}

void relay_start(Relays *relays, int fd, const SocketAddress *client, const SocketAddress *local,
                 Address *upstream) {
    Relay *relay = g_new(Relay, 1);
    *relay = (Relay){.relays = relays,
                     .link = {.data = relay},
                     .number = ++relays->count,
                     .upstream = upstream,
                     .sides = {{.relay = relay, .direction = CAPTURE_FROM_CLIENT, .fd = fd},
                               {.relay = relay, .direction = CAPTURE_FROM_SERVER, .fd = -1}},
                     .handles = 1};
    uv_timer_init(relays->loop, &relay->reset_timer);
    relay->reset_timer.data = relay->sides;
    g_queue_push_tail_link(&relays->open, &relay->link);

    char client_text[SOCKET_ADDRESS_TEXT_SIZE];
    char local_text[SOCKET_ADDRESS_TEXT_SIZE];
    socket_address_format(client, client_text);
    socket_address_format(local, local_text);
    record(relay->sides, (CaptureEvent){.type = CAPTURE_OPEN,
                                        .endpoints = {.client = span_of_string(client_text),
                                                      .listen = span_of_string(local_text),
                                                      .upstream = span_of_string(upstream->text),
                                                      .scheme = SPAN("http"),
                                                      .exact = true}});
    relay->dial = dial_start(relays->loop, upstream, on_dialled, relay);
}

static bool is_owed_bytes(RelaySide *side) {
    return side->full || other(side)->broken || side->relay->dial ||
           socket_unread(other(side)->fd) > 0;
}

bool relays_at_rest(const Relays *relays) {
    for (const GList *link = relays->open.head; link; link = link->next) {
        Relay *relay = link->data;
        RelaySide *client = &relay->sides[CAPTURE_FROM_CLIENT];
        if (relay->client_sent_last || client->ended || is_owed_bytes(client) ||
            is_owed_bytes(other(client)))
            return false;
    }
    return true;
}

void relays_close_all(Relays *relays) {
    while (relays->open.head) {
        Relay *relay = relays->open.head->data;
        for (RelaySide *side = relay->sides; side < relay->sides + G_N_ELEMENTS(relay->sides);
             side++) {
            if (side->fd >= 0 && is_owed_bytes(side))
                socket_reset_on_close(side->fd);
        }
        if (relay->dial)
            dial_cancel(relay->dial);
        close_relay(relay);
    }
}
