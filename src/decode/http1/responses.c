#include "decode/http1/responses.h"

#include "core/message/anomaly.h"
#include "decode/http1/exchanges.h"
#include "decode/http1/requests.h"
#include "decode/http1/stream.h"

enum {
    SWITCHING_PROTOCOLS = 101,
    REQUEST_TIMEOUT = 408 // the one status that a server sends unasked
};

static const Message *waiting_request(const HttpConnection *connection) {
    return connection->waiting ? connection->waiting->transaction->request : NULL;
}

static ResyncTarget target(const HttpConnection *connection) {
    const Message *request = waiting_request(connection);
    ResyncTarget target = {HTTP_SERVER, connection->server.after_gap, UINT64_MAX};
    if (request)
        target.not_before = request->first_event;
    if (connection->lost_requests || (connection->server.after_gap && !connection->client.received))
        target.not_before = 0;
    return target;
}

static bool is_interim(int status) {
    return status >= 100 && status < 200 && status != SWITCHING_PROTOCOLS;
}

static bool opens_tunnel(const Transaction *transaction, int status) {
    return status == SWITCHING_PROTOCOLS ||
           (status / 100 == 2 && transaction_has_method(transaction, SPAN("CONNECT")));
}

static bool is_bodiless(const Transaction *transaction, int status) {
    return transaction_rules_out_body(transaction, status) || opens_tunnel(transaction, status);
}

// A gap may have taken whole responses. A client that waits for each is being answered on its
// latest request; one that pipelines, on any.
static void pair_after_gap(HttpConnection *connection) {
    uint64_t count = 0;
    for (Exchange *exchange = connection->waiting; exchange; exchange = exchange->next)
        count += exchange->expects_response;
    bool is_certain = !connection->pipelines || count <= 1;
    connection->unpaired = is_certain ? 0 : count;
    for (; count > (is_certain ? 1U : 0U); count--) {
        transaction_note(connection->waiting->transaction, ANOMALY_GAP, "%s",
                         is_certain ? "the response is taken to be lost in a gap"
                                    : "after a gap, no response can be matched to this request");
        exchange_stop_waiting(connection, connection->waiting);
    }
}

static Exchange *choose_exchange(HttpConnection *connection, HttpEvent event) {
    if (connection->server.after_gap)
        pair_after_gap(connection);
    Exchange *exchange = connection->waiting;
    if (!exchange) {
        exchange = connection->waiting = exchange_reserve(connection, event);
        exchange->expects_response = true;
        connection->unpaired -= connection->unpaired > 0;
    } else if (exchange->transaction->request) {
        connection->pipelines |= !connection->server.after_gap && exchange->next;
        connection->lost_requests = false;
        if (connection->unpaired)
            transaction_note(exchange->transaction, ANOMALY_GAP,
                             "after a gap, this response may answer an earlier request");
        connection->unpaired = 0;
    }
    return exchange;
}

static void begin_response(HttpConnection *connection, MessageStart start, ResponseDoubt doubt) {
    Stream *stream = &connection->server;
    stream_note_unplaced(connection, stream);
    Exchange *exchange = choose_exchange(connection, start.now);
    Transaction *transaction = exchange->transaction;
    exchange_fill(connection, exchange);
    connection->doubt = transaction->request || exchange->request_open ? doubt : DOUBT_UNASKED;
    connection->quotation_len = connection->forbidden_len;
    connection->forbidden_len = 0;
    connection->forbidden_chunks = false;
    start.from = HTTP_SERVER;
    start.exact = connection->exact;
    start.bodiless = is_bodiless(transaction, start.parsed.status);
    Message *message = framer_begin(&stream->framer, transaction, &start);
    if (!is_interim(start.parsed.status)) {
        transaction->response = message;
        exchange_stop_waiting(connection, exchange);
    }
    exchange->response_open = true;
    stream->current = exchange;
    stream->after_gap = false;
    stream->state = STREAM_IN_MESSAGE;
    if (doubt != DOUBT_HEADLESS) {
        stream->previous = exchange;
        connection->latest_response = exchange->slot;
    }
}

static void close_response(HttpConnection *connection, const Message *message) {
    Stream *stream = &connection->server;
    Exchange *exchange = g_steal_pointer(&stream->current);
    Transaction *transaction = exchange->transaction;
    exchange->response_open = false;
    stream->previous = exchange;
    if (message != transaction->response) {
        transaction_add_interim(transaction, message);
        connection->doubt = DOUBT_NONE;
        return;
    }
    if (transaction->request && message->wire.len && message->wire.len == connection->quotation_len)
        connection->doubt = DOUBT_QUOTED;
    transaction->elapsed_us = MAX(stream->framer.last.t_us - transaction->t_us, 0);
    if (message->status == NO_STATUS)
        transaction_note(transaction, ANOMALY_NO_STATUS_LINE, "%s",
                         begins_like_tls(message->body)
                             ? "the reply is TLS: the server does not speak plain HTTP"
                             : "the reply has no status line, and all of it is kept as the body");
}

// Takes back the response that was in doubt. Returns the number of its bytes.
static uint64_t retract_response(HttpConnection *connection) {
    Stream *stream = &connection->server;
    Exchange *exchange = stream->current ? stream->current : stream->previous;
    Transaction *transaction = exchange->transaction;
    uint64_t len = stream->current ? framer_drop(&stream->framer) : transaction->response->wire.len;
    transaction->response = NULL;
    transaction->elapsed_us = NO_ELAPSED;
    exchange->response_open = false;
    exchange->expects_response = true;
    connection->waiting = exchange;
    connection->doubt = DOUBT_NONE;
    stream->current = NULL;
    return len;
}

static void feed_message(HttpConnection *connection, Span *bytes, HttpEvent event) {
    Stream *stream = &connection->server;
    Framer *framer = &stream->framer;
    const Message *message = framer->message;
    if (!framer_feed(framer, bytes, event))
        return;
    stream->state = framer->state == FRAMER_DONE ? STREAM_AT_BOUNDARY : STREAM_RESYNCING;
    if (!message) // it was cut earlier, and its rest has been passed over
        return;
    Transaction *transaction = stream->current->transaction;
    if (transaction_is_websocket(transaction)) {
        connection->websocket = websocket_new(transaction);
        connection->handshake = stream->current;
    }
    if (connection->websocket ||
        (connection->exact && opens_tunnel(transaction, message->status))) {
        connection->is_tunnel = true;
        stream->state = STREAM_OPAQUE;
        requests_enter_tunnel(connection);
    } else if (connection->exact && framer->bodiless) {
        connection->forbidden_chunks = framer->declared.framing == FRAMING_CHUNKED;
        connection->forbidden_len = connection->forbidden_chunks ? 0 : framer->declared.length;
    }
    close_response(connection, message);
}

// Everything up to the close is the body of a reply without a status line.
static void begin_headless(HttpConnection *connection, ReadPart first, ResponseDoubt doubt) {
    Stream *stream = &connection->server;
    MessageStart start = {.parsed.status = NO_STATUS, .first = first.event, .now = first.event};
    begin_response(connection, start, doubt);
    Span held = opening_held(&stream->opening);
    framer_feed(&stream->framer, &held, stream->opening.last);
    if (doubt == DOUBT_HEADLESS)
        stream_start_resync(stream, (ResyncTarget){.from = HTTP_SERVER});
    opening_reset(&stream->opening);
}

// A second response where one was asked for shows that the first was only quoted by a surplus.
static bool replaces_doubtful(const HttpConnection *connection, int status) {
    return connection->doubt == DOUBT_QUOTED && !connection->waiting && status != REQUEST_TIMEOUT;
}

static void begin_opened_response(HttpConnection *connection, const StartLine *parsed) {
    Stream *stream = &connection->server;
    Opening *opening = &stream->opening;
    if (replaces_doubtful(connection, parsed->status))
        stream->unplaced += retract_response(connection);
    stream->unplaced += opening->blank_len;
    begin_response(connection,
                   (MessageStart){.line = opening_line(opening),
                                  .parsed = *parsed,
                                  .first = opening->line_first.event,
                                  .now = opening->last},
                   DOUBT_NONE);
    opening_reset(opening);
}

static bool has_forbidden_body(const HttpConnection *connection) {
    return connection->forbidden_len || connection->forbidden_chunks;
}

static void begin_forbidden_body(HttpConnection *connection) {
    Stream *stream = &connection->server;
    size_t held = opening_held(&stream->opening).len;
    if (connection->forbidden_len > held) {
        connection->forbidden_len -= held;
        stream_give_up(stream, STREAM_IN_SURPLUS);
    } else {
        connection->forbidden_len = 0;
        connection->forbidden_chunks = false;
        stream_start_resync(stream, target(connection));
    }
}

// Bytes at a boundary that are no status line: the reply to a request that came before them, or
// more of the last response than it declared.
static void place_other_bytes(HttpConnection *connection) {
    Stream *stream = &connection->server;
    const Message *request = waiting_request(connection);
    ReadPart first = stream->opening.first;
    bool may_answer = request && first.event.number > request->first_event;
    if (may_answer && (!connection->latest_response || !version_is_http1(request->version)))
        begin_headless(connection, first, DOUBT_NONE);
    else if (has_forbidden_body(connection))
        begin_forbidden_body(connection);
    else if (may_answer && first.at_start)
        begin_headless(connection, first, DOUBT_HEADLESS);
    else
        stream_start_resync(stream, target(connection));
}

static void feed_opening(HttpConnection *connection, Span *bytes, ReadPart part) {
    StartLine parsed;
    OpeningState state =
        opening_feed(&connection->server.opening, HTTP_SERVER, bytes, part, &parsed);
    if (state == OPENING_REFUSED)
        place_other_bytes(connection);
    else if (state == OPENING_ACCEPTED && !connection->waiting && has_forbidden_body(connection) &&
             parsed.status != REQUEST_TIMEOUT)
        begin_forbidden_body(connection);
    else if (state == OPENING_ACCEPTED)
        begin_opened_response(connection, &parsed);
}

static void feed_surplus(HttpConnection *connection, Span *bytes) {
    size_t len = MIN(bytes->len, connection->forbidden_len);
    *bytes = span_from(*bytes, len);
    connection->server.unplaced += len;
    connection->forbidden_len -= len;
    if (!connection->forbidden_len)
        connection->server.state = STREAM_AT_BOUNDARY;
}

static void feed_resync(HttpConnection *connection, Span *bytes, ReadPart part) {
    Stream *stream = &connection->server;
    bool headless = connection->doubt == DOUBT_HEADLESS;
    Span fed = *bytes;
    ResyncResult found;
    if (!resync_feed(&stream->resync,
                     headless ? (ResyncTarget){.from = HTTP_SERVER} : target(connection), bytes,
                     part, &found)) {
        if (headless)
            framer_feed(&stream->framer, &fed, part.event);
        return;
    }
    if (headless)
        retract_response(connection);
    stream->unplaced += found.skipped;
    MessageStart start = {
        .line = take_line(&found.bytes), .first = found.first.event, .now = part.event};
    status_line_parse(start.line, &start.parsed);
    begin_response(connection, start, found.first.at_start ? DOUBT_NONE : DOUBT_QUOTED);
    feed_message(connection, &found.bytes, part.event);
    resync_reset(&stream->resync);
}

// What a server writes first after a new request is its answer, if it can be one. That outweighs
// whatever was only supposed about the bytes before it.
static void reconsider(HttpConnection *connection, Span bytes) {
    Stream *stream = &connection->server;
    const Message *request = waiting_request(connection);
    bool newly_asked = request && request->first_event > stream->last_event;
    bool has_status = begins_with_strict_status(bytes);
    if (stream->state == STREAM_IN_MESSAGE) {
        if (has_status && stream->current && connection->doubt == DOUBT_QUOTED &&
            stream->current->transaction->response) {
            stream->unplaced += retract_response(connection);
            stream->state = STREAM_AT_BOUNDARY;
        } else if (has_status && newly_asked && connection->doubt == DOUBT_UNASKED) {
            responses_cut(connection, CUT_BY_NEXT_MESSAGE);
            stream->state = STREAM_AT_BOUNDARY;
        }
    } else if (stream->state == STREAM_IN_SURPLUS && newly_asked && has_status) {
        stream->state = STREAM_AT_BOUNDARY;
    } else if (stream->state == STREAM_RESYNCING && newly_asked && !stream->after_gap &&
               !stream->current && !version_is_http1(request->version)) {
        stream_give_up(stream, STREAM_AT_BOUNDARY);
    }
}

void responses_feed(HttpConnection *connection, Span bytes, HttpEvent event) {
    Stream *stream = &connection->server;
    if (stream->state != STREAM_AT_BOUNDARY)
        reconsider(connection, bytes);
    for (const char *first = bytes.ptr; bytes.len;) {
        ReadPart part = {event, bytes.ptr == first};
        if (stream->state == STREAM_AT_BOUNDARY) {
            feed_opening(connection, &bytes, part);
        } else if (stream->state == STREAM_IN_MESSAGE) {
            feed_message(connection, &bytes, event);
        } else if (stream->state == STREAM_IN_SURPLUS) {
            feed_surplus(connection, &bytes);
        } else if (stream->state == STREAM_RESYNCING) {
            feed_resync(connection, &bytes, part);
        } else {
            stream_feed_opaque(connection, HTTP_SERVER, bytes, event);
            return;
        }
    }
}

static void begin_cut_status_line(HttpConnection *connection) {
    Opening *opening = &connection->server.opening;
    StartLine parsed;
    if (status_line_parse(opening_line(opening), &parsed))
        begin_opened_response(connection, &parsed);
    else if (waiting_request(connection) && !has_forbidden_body(connection))
        begin_headless(connection, opening->first, DOUBT_NONE);
}

void responses_cut(HttpConnection *connection, Cut cause) {
    Stream *stream = &connection->server;
    bool in_status_line = stream->state == STREAM_AT_BOUNDARY && opening_line(&stream->opening).len;
    if (in_status_line)
        begin_cut_status_line(connection);
    if (connection->doubt == DOUBT_HEADLESS) {
        resync_reset(&stream->resync);
        stream->state = STREAM_IN_MESSAGE;
    }
    connection->doubt = DOUBT_NONE;
    if (!stream->current)
        return;
    Message *message = stream->framer.message;
    g_assert(message);
    // A close does not make "HTTP/1." a whole reply.
    framer_cut(&stream->framer, in_status_line && cause == CUT_BY_FIN ? CUT_BY_EARLY_FIN : cause);
    if (in_status_line)
        stream->state = STREAM_RESYNCING;
    close_response(connection, message);
}
