#include "decode/http1/connection.h"

#include "core/base/terminal.h"
#include "core/message/anomaly.h"
#include "decode/http1/exchanges.h"
#include "decode/http1/requests.h"
#include "decode/http1/responses.h"
#include "decode/http1/stream.h"

#include <inttypes.h>

HttpConnection *http_connection_new(bool exact) {
    HttpConnection *connection = g_new0(HttpConnection, 1);
    connection->exact = exact;
    return connection;
}

static void clear_stream(Stream *stream) {
    opening_clear(&stream->opening);
    framer_clear(&stream->framer);
    resync_reset(&stream->resync);
}

void http_connection_free(HttpConnection *connection) {
    if (!connection)
        return;
    for (Exchange *exchange = connection->oldest; exchange;) {
        Transaction *transaction = exchange->transaction;
        exchange = exchange->next;
        transaction_free(transaction);
    }
    transaction_free(connection->unattached);
    websocket_free(connection->websocket);
    clear_stream(&connection->client);
    clear_stream(&connection->server);
    g_free(connection);
}

static Stream *stream_from(HttpConnection *connection, HttpSide from) {
    return from == HTTP_CLIENT ? &connection->client : &connection->server;
}

// A connection with bytes gives a line even if none of them is HTTP.
static void reserve_first_slot(HttpConnection *connection, HttpEvent event) {
    if (!connection->slots)
        exchange_reserve(connection, event);
}

void http_connection_data(HttpConnection *connection, HttpSide from, Span bytes, HttpEvent event) {
    Stream *stream = stream_from(connection, from);
    if (connection->ended || !bytes.len)
        return;
    for (size_t i = 0; i < bytes.len && stream->received + i < sizeof stream->first_bytes; i++)
        stream->first_bytes[stream->received + i] = bytes.ptr[i];
    stream->received += bytes.len;
    if (from == HTTP_CLIENT)
        requests_feed(connection, bytes, event);
    else
        responses_feed(connection, bytes, event);
    stream->last_event = event.number;
    reserve_first_slot(connection, event);
}

static void cut_message(HttpConnection *connection, HttpSide from, Cut cause) {
    if (from == HTTP_CLIENT)
        requests_cut(connection, cause);
    else
        responses_cut(connection, cause);
}

static void note_gap(Transaction *notes, HttpSide from, uint64_t lost) {
    const char *sender = from == HTTP_CLIENT ? "client" : "server";
    if (lost)
        transaction_note(notes, ANOMALY_GAP, "the capture lacks %" PRIu64 " byte%s from the %s",
                         lost, plural(lost), sender);
    else
        transaction_note(notes, ANOMALY_GAP,
                         "the capture lacks an unknown number of bytes from the %s", sender);
}

// Whether bytes from the server must be the waiting request's final response, and neither an
// interim one nor the answer to an earlier request that a gap took.
static bool awaits_only_final_response(const HttpConnection *connection) {
    const Transaction *transaction = connection->waiting->transaction;
    return transaction->request && (!connection->lost_requests || connection->client.after_gap) &&
           (transaction->interim_count ||
            !headers_find(&transaction->request->headers, SPAN("Expect")).ptr);
}

void http_connection_gap(HttpConnection *connection, HttpSide from, uint64_t lost,
                         HttpEvent event) {
    Stream *stream = stream_from(connection, from);
    if (connection->ended)
        return;
    reserve_first_slot(connection, event);
    bool in_message = stream->current || opening_line(&stream->opening).len;
    cut_message(connection, from, CUT_BY_GAP);
    bool is_counted = stream->state == STREAM_OPAQUE || stream->state == STREAM_CLOSED;
    bool keeps_framing = stream->state == STREAM_IN_MESSAGE && framer_skip(&stream->framer, lost);
    Exchange *hit = from == HTTP_SERVER ? connection->waiting : NULL;
    if (in_message || is_counted || stream->state == STREAM_IN_MESSAGE)
        hit = stream->previous;
    note_gap(exchange_notes(connection, hit), from, lost);
    if (connection->websocket)
        websocket_gap(connection->websocket, sender_of(from), lost);
    if (keeps_framing && stream->framer.state == FRAMER_DONE)
        stream->state = STREAM_AT_BOUNDARY;
    if (keeps_framing || is_counted)
        return;
    stream_give_up(stream, STREAM_RESYNCING);
    if (connection->has_line)
        stream_note_unplaced(connection, stream);
    stream->after_gap = true;
    if (hit && hit == connection->waiting && lost && awaits_only_final_response(connection))
        exchange_stop_waiting(connection, hit);
    connection->lost_requests |= from == HTTP_CLIENT;
}

static void close_stream(HttpConnection *connection, HttpSide from, Cut cause) {
    Stream *stream = stream_from(connection, from);
    if (stream->state == STREAM_CLOSED)
        return;
    cut_message(connection, from, cause);
    stream_give_up(stream, STREAM_CLOSED);
}

// The anomaly for all the bytes that HTTP/1 does not explain, or NULL if they are mere strays.
static const char *other_protocol(const HttpConnection *connection, const char **name) {
    const Stream *client = &connection->client;
    if (connection->is_tunnel) {
        *name = "a tunnel";
        return ANOMALY_TUNNEL;
    }
    if (connection->is_http2) {
        *name = "HTTP/2";
        return ANOMALY_HTTP2;
    }
    if (begins_like_tls((Span){client->first_bytes, sizeof client->first_bytes})) {
        *name = "TLS";
        return ANOMALY_TLS;
    }
    *name = "not HTTP";
    return connection->has_line || client->after_gap || connection->server.after_gap
               ? NULL
               : ANOMALY_NOT_HTTP;
}

static void note_unplaced(HttpConnection *connection) {
    const char *name = NULL;
    const char *kind = other_protocol(connection, &name);
    if (!kind) {
        stream_note_unplaced(connection, &connection->client);
        stream_note_unplaced(connection, &connection->server);
        return;
    }
    uint64_t sent = connection->client.unplaced;
    if (connection->websocket && !sent && !connection->server.unplaced)
        return;
    transaction_note(exchange_notes(connection, connection->server.previous), kind,
                     "%s: %" PRIu64 " byte%s from the client and %" PRIu64
                     " from the server, not kept",
                     name, sent, plural(sent), connection->server.unplaced);
}

static void finish(HttpConnection *connection, Cut cause) {
    if (connection->ended)
        return;
    bool closed = cause != CUT_BY_END || connection->server.state == STREAM_CLOSED;
    close_stream(connection, HTTP_CLIENT, cause);
    close_stream(connection, HTTP_SERVER, cause);
    connection->ended = true;
    if (connection->websocket)
        websocket_end(connection->websocket);
    note_unplaced(connection);
    Exchange *last_line = connection->has_line ? NULL : connection->oldest;
    for (Exchange *exchange = connection->oldest; exchange; exchange = exchange->next) {
        if (!exchange->filled)
            continue;
        last_line = exchange;
        if (exchange->expects_response)
            transaction_note(exchange->transaction, ANOMALY_NO_RESPONSE, "%s",
                             closed ? "the connection closed before a response"
                                    : "the recording ended before a response");
    }
    connection->waiting = NULL;
    if (last_line) {
        exchange_fill(connection, last_line);
        last_line->transaction->closed_by = connection->closed_by;
    }
    clear_stream(&connection->client);
    clear_stream(&connection->server);
}

static void close_side(HttpConnection *connection, HttpSide from, Cut cause) {
    if (connection->closed_by == CLOSED_BY_NOBODY)
        connection->closed_by = from == HTTP_CLIENT ? CLOSED_BY_CLIENT : CLOSED_BY_SERVER;
    connection->was_reset |= cause == CUT_BY_RESET;
    // A server that closes because its client has reset may not have finished.
    close_stream(connection, from, connection->was_reset ? CUT_BY_RESET : cause);
    if (connection->client.state == STREAM_CLOSED && connection->server.state == STREAM_CLOSED)
        finish(connection, cause);
}

void http_connection_fin(HttpConnection *connection, HttpSide from) {
    close_side(connection, from, CUT_BY_FIN);
}

void http_connection_reset(HttpConnection *connection, HttpSide from) {
    close_side(connection, from, CUT_BY_RESET);
}

void http_connection_end(HttpConnection *connection) {
    finish(connection, connection->was_reset ? CUT_BY_RESET : CUT_BY_END);
}

void http_connection_note(HttpConnection *connection, Anomaly anomaly) {
    exchange_add_note(connection, connection->newest, anomaly);
}

bool http_connection_ended(const HttpConnection *connection) {
    return connection->ended;
}

bool http_connection_is_responding(const HttpConnection *connection) {
    return connection->server.current || opening_line(&connection->server.opening).len;
}

Span http_connection_body_so_far(const HttpConnection *connection) {
    const Framer *framer = &connection->server.framer;
    return connection->server.current && framer->message ? framer_body_so_far(framer) : SPAN("");
}

bool http_connection_awaits_close(const HttpConnection *connection) {
    return connection->server.current && connection->server.framer.state == FRAMER_BODY_TO_CLOSE;
}

bool http_connection_client_strayed(const HttpConnection *connection) {
    return connection->client.state == STREAM_RESYNCING ||
           connection->client.state == STREAM_OPAQUE;
}

bool http_connection_is_tunnel(const HttpConnection *connection) {
    return connection->is_tunnel;
}
