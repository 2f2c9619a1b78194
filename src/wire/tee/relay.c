// The sockets are polled by libuv but read and written here: its streams report a reset after data
// as an ordinary end, and would queue what a slow side does not take.
#include "wire/tee/relay.h"

#include "wire/net/dial.h"
#include "wire/net/socket.h"
#include "wire/net/tls_failure.h"
#include "wire/tee/handshake.h"

#include <errno.h>

enum {
    READ_MAX = 256 * 1024,
    // Past this, over all connections, bytes stay in the kernel until the other side takes them.
    // TLS cannot leave them there, so it reads a record or two at a time.
    HELD_MAX = 8 * 1024 * 1024,
    RESET_CHECK_MS = 5,
    // How long a reset waits behind bytes that the other side does not read.
    RESET_TIMEOUT_MS = 10000,
    // An upstream's name is looked up again when a connection has taken this long, and when one
    // fails. That one then waits this long for the answer.
    SLOW_DIAL_MS = 2000,
    NAME_WAIT_MS = 1000
};

typedef struct Relay Relay;

typedef struct {
    Relay *relay;
    CaptureDirection direction; // of what this side sends
    Transport transport;
    uv_poll_t poll;
    int events;      // being polled for
    uint64_t offset; // bytes read from it
    bool ended;      // nothing more can be read from it
    int broken;      // the errno value with which it failed; it may still have bytes to read
    bool full;       // it took less than it was offered, so the other side is not read
    Span held;       // what it has yet to take, inside `buffer`
    char *buffer;
    size_t buffer_size;
    size_t counted; // in held_bytes
} RelaySide;

struct Relay {
    Relays *relays;
    GList link;
    uint64_t number;
    const Route *route;
    Dial *dial;     // until the upstream has answered
    uint64_t moves; // the route's, when that began
    bool is_dial_slow;
    bool has_redialled;
    int dial_failure;     // an errno value, while the name is looked up again
    Handshake *handshake; // from then until TLS is up
    RelaySide sides[2];
    RelaySide *first_broken;
    bool client_sent_last;
    uv_timer_t timer; // for the upstream's name, and later for a reset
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

static void report_trouble(const Relay *relay, TlsTrouble trouble) {
    if (trouble.failure)
        record(&relay->sides[trouble.side],
               (CaptureEvent){.type = CAPTURE_TLS_FAILED, .data = span_of_string(trouble.failure)});
    relay->relays->on_tls_trouble(relay->relays->owner, relay->route, trouble);
}

// After anything was offered to it.
static void count_held(RelaySide *side) {
    size_t unsent = side->broken ? 0 : transport_unsent(side->transport);
    side->relay->relays->held_bytes += side->buffer_size + unsent - side->counted;
    side->counted = side->buffer_size + unsent;
    side->full |= unsent > 0;
}

static void hold(RelaySide *side, Span bytes) {
    side->buffer = g_memdup2(bytes.ptr, bytes.len);
    side->buffer_size = bytes.len;
    side->held = (Span){side->buffer, bytes.len};
    count_held(side);
}

static void release_held(RelaySide *side) {
    g_clear_pointer(&side->buffer, g_free);
    side->buffer_size = 0;
    side->held = SPAN_ABSENT;
    side->full = false;
    count_held(side);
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
    ssize_t sent = transport_send(to->transport, bytes);
    if (sent < 0)
        note_failure(to, errno);
    Span rest = to->broken ? SPAN_ABSENT : span_from(bytes, (size_t)MAX(sent, 0));
    to->full = rest.len > 0;
    count_held(to);
    return rest;
}

static void send_held(RelaySide *to) {
    to->held = offer(to, to->held.len ? to->held : SPAN(""));
    if (!to->held.len)
        release_held(to);
}

static void end_stream(RelaySide *from) {
    RelaySide *to = other(from);
    const Tls *tls = from->transport.tls;
    bool was_notified = tls && tls_was_notified(tls);
    // Under TLS 1.3 a server refuses a client's certificate only now.
    g_autofree char *failure = tls ? tls_failure(tls) : NULL;
    if (failure)
        report_trouble(from->relay,
                       (TlsTrouble){from->offset ? TLS_TROUBLE_SESSION : TLS_TROUBLE_HANDSHAKE,
                                    from->direction, failure});
    from->ended = true;
    // EPIPE is the kernel's word for a reset that came after a FIN.
    if (failure || (from->broken && from->broken != EPIPE && !was_notified))
        return;
    bool is_tls_cut = tls && !was_notified;
    record(from, (CaptureEvent){.type = CAPTURE_FIN, .is_tls_cut = is_tls_cut});
    if (to->transport.tls)
        note_failure(to, tls_end(to->transport.tls, !is_tls_cut));
    else
        (void)shutdown(to->transport.fd, SHUT_WR);
    count_held(to);
}

// A client's hello, or the alert with which a server answers what is none.
static void check_for_tls(const RelaySide *from, Span first) {
    Span start = from->direction == CAPTURE_FROM_CLIENT ? SPAN("\x16\x03") : SPAN("\x15\x03");
    if (!from->transport.tls && span_starts_with(first, start))
        report_trouble(from->relay, (TlsTrouble){TLS_TROUBLE_UNEXPECTED, from->direction, NULL});
}

// Bytes that were not read into the block may need several.
static void record_data(RelaySide *from, int64_t time_us, Span bytes) {
    Relays *relays = from->relay->relays;
    if (!from->offset)
        check_for_tls(from, bytes);
    relays->bytes[from->direction] += bytes.len;
    from->relay->client_sent_last = from->direction == CAPTURE_FROM_CLIENT;
    while (bytes.len) {
        size_t room;
        event_buffer_reserve(relays->event_buffer, &room);
        Span piece = span_slice(bytes, 0, MIN(room, bytes.len));
        record_at(from, time_us, (CaptureEvent){.type = CAPTURE_DATA, .data = piece});
        from->offset += piece.len;
        bytes = span_from(bytes, piece.len);
    }
}

// With TLS a read may bring only a part of a record, and no bytes yet.
static bool is_midway(const RelaySide *from) {
    return from->transport.tls && !transport_end_is_waiting(from->transport) &&
           socket_unread(from->transport.fd);
}

static void copy_from(RelaySide *from) {
    Relays *relays = from->relay->relays;
    RelaySide *to = other(from);
    size_t room;
    char *place = event_buffer_reserve(relays->event_buffer, &room);
    char spare[TLS_RECEIVE_ROOM_MIN];
    if (from->transport.tls && room < sizeof spare) {
        place = spare;
        room = sizeof spare;
    }
    bool is_short_of_memory = relays->held_bytes > HELD_MAX;
    bool peeking = is_short_of_memory && !from->transport.tls && !to->transport.tls;
    room = MIN(room, is_short_of_memory && !peeking ? TLS_RECEIVE_ROOM_MIN : READ_MAX);
    ssize_t count = peeking ? recv(from->transport.fd, place, room, MSG_PEEK)
                            : transport_receive(from->transport, place, room);
    if (count < 0)
        note_failure(from, errno);
    if (count == 0 || (count < 0 && from->broken && !is_midway(from)))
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
        (void)recv(from->transport.fd, place, bytes.len, MSG_TRUNC);
    } else if (rest.len) {
        hold(to, rest);
    }
    record_data(from, read_us, bytes);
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
    transport_close(&side->transport);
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
    uv_close((uv_handle_t *)&relay->timer, on_handle_closed);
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
    uint64_t undelivered =
        to->held.len + transport_unsent(to->transport) + socket_unacknowledged(to->transport.fd);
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
    uv_timer_start(&relay->timer, on_reset_check, RESET_CHECK_MS + waited / 8, 0);
    return now >= relay->reset_deadline_ms;
}

static bool may_read(RelaySide *side) {
    return !side->ended && !other(side)->full && !other(side)->broken;
}

static void on_ready(uv_poll_t *poll, int status, int events) {
    RelaySide *side = poll->data;
    if (status < 0) {
        side->events = 0; // libuv has stopped polling
        note_failure(side, socket_take_error(side->transport.fd));
    }
    if (events & UV_WRITABLE)
        send_held(side);
    if (events & UV_READABLE && may_read(side))
        copy_from(side);
    settle(side->relay);
}

static void update_polling(RelaySide *side) {
    int events =
        (may_read(side) ? UV_READABLE : 0) |
        (!side->broken && transport_awaits_room(side->transport, side->full) ? UV_WRITABLE : 0);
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
    for (RelaySide *side = client; side <= server; side++) {
        if (may_read(side) && transport_end_is_waiting(side->transport))
            copy_from(side);
    }
    RelaySide *broken = relay->first_broken;
    if (broken && reset_is_due(broken)) {
        socket_reset_on_close(other(broken)->transport.fd);
        close_relay(relay);
    } else if (!broken && client->ended && server->ended && !client->full && !server->full) {
        close_relay(relay);
    } else {
        update_polling(client);
        update_polling(server);
    }
}

// Returns 0 or an errno value.
static int begin_polling(RelaySide *side) {
    int status = uv_poll_init(side->relay->relays->loop, &side->poll, side->transport.fd);
    if (status == 0) {
        side->poll.data = side;
        side->relay->handles++;
    }
    return -status;
}

static void refuse_client(Relay *relay, int cause) {
    record(&relay->sides[CAPTURE_FROM_SERVER],
           (CaptureEvent){.type = CAPTURE_CONNECT_FAILED,
                          .data = span_of_string(uv_strerror(-cause))});
    socket_reset_on_close(relay->sides[CAPTURE_FROM_CLIENT].transport.fd);
    close_relay(relay);
}

static void begin_copying(Relay *relay) {
    int cause = begin_polling(&relay->sides[CAPTURE_FROM_SERVER])
                    ?: begin_polling(&relay->sides[CAPTURE_FROM_CLIENT]);
    if (cause) {
        relay->relays->on_dialled(relay->relays->owner, relay->route->upstream, cause);
        refuse_client(relay, cause);
    } else {
        settle(relay);
    }
}

static void on_slow_handshake(void *relay) {
    report_trouble(relay, (TlsTrouble){TLS_TROUBLE_SLOW, CAPTURE_FROM_SERVER, NULL});
}

static void on_handshake_end(void *context, HandshakeOutcome outcome) {
    Relay *relay = context;
    const RelaySide *client = &relay->sides[CAPTURE_FROM_CLIENT];
    relay->handshake = NULL;
    if (outcome.is_done) {
        begin_copying(relay);
        return;
    }
    if (outcome.failure)
        report_trouble(relay, (TlsTrouble){TLS_TROUBLE_HANDSHAKE, outcome.side, outcome.failure});
    else
        record(client, (CaptureEvent){.type = CAPTURE_FIN});
    if (!client->transport.tls)
        socket_reset_on_close(client->transport.fd);
    close_relay(relay);
}

static void give_up_dialling(Relay *relay) {
    relay->relays->on_dialled(relay->relays->owner, relay->route->upstream, relay->dial_failure);
    refuse_client(relay, relay->dial_failure);
}

static void on_slow_dial(Relay *relay) {
    relay->is_dial_slow = true;
    resolver_ask(relay->relays->resolver, relay->route->upstream);
}

static void on_name_wait(uv_timer_t *timer) {
    Relay *relay = ((RelaySide *)timer->data)->relay;
    if (relay->dial_failure)
        give_up_dialling(relay);
    else
        on_slow_dial(relay);
}

// One second try is enough: some names have other addresses at every lookup.
static void on_dial_failed(Relay *relay, int cause) {
    relay->dial_failure = cause;
    if (!relay->route->upstream->has_name || relay->has_redialled) {
        give_up_dialling(relay);
        return;
    }
    uv_timer_start(&relay->timer, on_name_wait, NAME_WAIT_MS, 0);
    resolver_ask(relay->relays->resolver, relay->route->upstream);
}

static void on_dialled(void *context, int fd, int cause) {
    Relay *relay = context;
    const Route *route = relay->route;
    RelaySide *client = &relay->sides[CAPTURE_FROM_CLIENT];
    RelaySide *server = other(client);
    relay->dial = NULL;
    server->transport.fd = fd;
    uv_timer_stop(&relay->timer);
    if (fd < 0) {
        on_dial_failed(relay, cause);
        return;
    }
    relay->relays->on_dialled(relay->relays->owner, route->upstream, 0);
    note_failure(server, cause);
    if (route->tls || route->upstream->is_tls)
        relay->handshake =
            handshake_start(relay->relays->loop, route, &client->transport, &server->transport,
                            (HandshakeHooks){relay, on_slow_handshake, on_handshake_end});
    else
        begin_copying(relay);
}

// A dial that is merely under way is left alone, since the server may have seen it.
void relays_take_answer(Relays *relays, Address *upstream) {
    for (GList *link = relays->open.head, *next; link; link = next) {
        Relay *relay = link->data;
        next = link->next;
        if (relay->route->upstream != upstream || relay->has_redialled ||
            !(relay->dial_failure || (relay->dial && relay->is_dial_slow)))
            continue;
        if (relay->moves != upstream->moves) {
            g_clear_pointer(&relay->dial, dial_cancel);
            uv_timer_stop(&relay->timer);
            relay->dial_failure = 0;
            relay->has_redialled = true;
            relay->dial = dial_start(relays->loop, upstream, on_dialled, relay);
        } else if (relay->dial_failure) {
            give_up_dialling(relay);
        }
    }
}

void relay_start(Relays *relays, int fd, const SocketAddress *client, const SocketAddress *local,
                 const Route *route) {
    Address *upstream = route->upstream;
    Relay *relay = g_new(Relay, 1);
    *relay =
        (Relay){.relays = relays,
                .link = {.data = relay},
                .number = ++relays->count,
                .route = route,
                .moves = upstream->moves,
                .sides = {{.relay = relay, .direction = CAPTURE_FROM_CLIENT, .transport.fd = fd},
                          {.relay = relay, .direction = CAPTURE_FROM_SERVER, .transport.fd = -1}},
                .handles = 1};
    uv_timer_init(relays->loop, &relay->timer);
    relay->timer.data = relay->sides;
    g_queue_push_tail_link(&relays->open, &relay->link);

    char client_text[SOCKET_ADDRESS_TEXT_SIZE];
    char local_text[SOCKET_ADDRESS_TEXT_SIZE];
    socket_address_format(client, client_text);
    socket_address_format(local, local_text);
    record(relay->sides,
           (CaptureEvent){.type = CAPTURE_OPEN,
                          .endpoints = {.client = span_of_string(client_text),
                                        .listen = span_of_string(local_text),
                                        .upstream = span_of_string(upstream->text),
                                        .scheme = address_scheme(route->listen),
                                        .upstream_scheme = upstream->is_tls == route->listen->is_tls
                                                               ? SPAN_ABSENT
                                                               : address_scheme(upstream),
                                        .exact = true}});
    relay->dial = dial_start(relays->loop, upstream, on_dialled, relay);
    if (!upstream->has_name)
        return;
    uv_timer_start(&relay->timer, on_name_wait, SLOW_DIAL_MS, SLOW_DIAL_MS);
    if (address_is_stale(upstream))
        resolver_ask(relays->resolver, upstream);
}

static bool is_owed_bytes(RelaySide *side) {
    return side->full || other(side)->broken || side->relay->dial || side->relay->dial_failure ||
           side->relay->handshake || socket_unread(other(side)->transport.fd) > 0;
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
        if (relay->dial_failure) {
            give_up_dialling(relay);
            continue;
        }
        for (RelaySide *side = relay->sides; side < relay->sides + G_N_ELEMENTS(relay->sides);
             side++) {
            if (side->transport.fd >= 0 && is_owed_bytes(side))
                socket_reset_on_close(side->transport.fd);
        }
        if (relay->dial)
            dial_cancel(relay->dial);
        if (relay->handshake)
            handshake_cancel(relay->handshake);
        close_relay(relay);
    }
}
