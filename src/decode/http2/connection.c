#include "decode/http2/connection.h"

#include "core/base/terminal.h"
#include "core/message/anomaly.h"
#include "decode/http2/block.h"
#include "decode/http2/frames.h"
#include "decode/http2/streams.h"

#include <inttypes.h>

Http2Connection *http2_connection_new(void) {
    Http2Connection *connection = g_new(Http2Connection, 1);
    *connection = (Http2Connection){
        .senders = {[HTTP_CLIENT] = {HTTP2_IN_PREFACE, .remaining = HTTP2_PREFACE.len},
                    [HTTP_SERVER] = {HTTP2_IN_HEADER, .remaining = HTTP2_FRAME_HEADER}},
        .last_served = INT32_MAX};
    return connection;
}

void http2_connection_free(Http2Connection *connection) {
    http2_connection_end(connection);
    for (Transaction *left; (left = http2_connection_take(connection, HTTP_SETTLED));)
        transaction_free(left);
    g_clear_pointer(&connection->displaced, g_hash_table_unref);
    g_free(connection);
}

void http2_connection_upgrade(Http2Connection *connection, Transaction *transaction) {
    transaction_add_interim(transaction, transaction->response);
    transaction->response = NULL;
    transaction->elapsed_us = NO_ELAPSED;
    connection->senders[HTTP_CLIENT].highest_stream = 1;
    streams_open(connection, 1, transaction)->halves[HTTP_CLIENT].ended = true;
}

void http2_connection_data(Http2Connection *connection, HttpSide from, Span bytes,
                           HttpEvent event) {
    connection->latest = (Moment){event.t_us, event.number};
    frames_feed(connection, from, bytes, event);
}

void http2_connection_gap(Http2Connection *connection, HttpSide from, uint64_t lost,
                          HttpEvent event) {
    if (!connection->is_over)
        frames_skip(connection, from, lost, event);
}

static void close_sender(Http2Connection *connection, HttpSide from, const char *cause) {
    Http2Sender *sender = &connection->senders[from];
    if (!sender->has_frame && sender->held_len && !sender->loss) {
        sender->loss_kind = ANOMALY_HTTP2;
        sender->loss = "an opening that was cut short";
        sender->unread += sender->held_len;
    }
    sender->state = HTTP2_CLOSED;
    block_clear(&sender->block);
    streams_cut_all(connection, from, cause, connection->closed_by, NULL);
}

static void note_unread(Http2Connection *connection) {
    for (HttpSide from = HTTP_CLIENT; from <= HTTP_SERVER; from++) {
        const Http2Sender *sender = &connection->senders[from];
        if (sender->loss)
            transaction_note(streams_notes(connection), sender->loss_kind,
                             "%" PRIu64 " byte%s from the %s could not be decoded after %s%s",
                             sender->unread, plural(sender->unread), http2_side_name(from),
                             sender->loss,
                             sender->has_frame ? ", where HPACK's state was lost" : "");
    }
    if (connection->passed_over)
        transaction_note(streams_notes(connection), ANOMALY_LIMIT,
                         "%" PRIu64 " request%s left out, past the limit of %d open streams",
                         connection->passed_over, plural(connection->passed_over),
                         HTTP2_STREAM_LIMIT);
}

// A connection without streams gives a line only if there is something to say of it.
static void add_line_for_notes(Http2Connection *connection) {
    Transaction *transaction = transaction_new();
    transaction->t_us = connection->latest.t_us;
    Http2Stream *stream = streams_open(connection, 0, transaction);
    stream->halves[HTTP_SERVER].ended = true;
    streams_finish(connection, stream, HTTP_CLIENT);
}

void http2_connection_end(Http2Connection *connection) {
    if (connection->is_over)
        return;
    close_sender(connection, HTTP_CLIENT, "the end of the recording");
    close_sender(connection, HTTP_SERVER, "the end of the recording");
    note_unread(connection);
    if (connection->unattached)
        add_line_for_notes(connection);
    connection->is_over = true;
    if (connection->newest && !connection->newest->transaction->closed_by)
        connection->newest->transaction->closed_by = connection->closed_by;
}

void http2_connection_close(Http2Connection *connection, HttpSide from, bool is_reset) {
    if (connection->is_over)
        return;
    if (connection->closed_by == CLOSED_BY_NOBODY)
        connection->closed_by = from == HTTP_CLIENT ? CLOSED_BY_CLIENT : CLOSED_BY_SERVER;
    close_sender(connection, from, is_reset ? "a reset" : "a close");
    if (is_reset)
        streams_cut_all(connection, !from, "a reset", connection->closed_by, NULL);
    if (connection->senders[!from].state == HTTP2_CLOSED)
        http2_connection_end(connection);
}

bool http2_connection_ended(const Http2Connection *connection) {
    return connection->is_over;
}

void http2_connection_note(Http2Connection *connection, Anomaly anomaly) {
    if (connection->is_over && !connection->newest)
        add_line_for_notes(connection);
    Transaction *notes = streams_notes(connection);
    transaction_add_anomaly(notes, (Anomaly){arena_copy(&notes->arena, anomaly.kind),
                                             arena_copy(&notes->arena, anomaly.detail)});
}

void http2_connection_abandon(Http2Connection *connection, uint32_t id) {
    streams_reset(connection, HTTP_CLIENT, id, NGHTTP2_CANCEL);
}

uint64_t http2_connection_slots(const Http2Connection *connection) {
    return connection->slots;
}

Transaction *http2_connection_take(Http2Connection *connection, HttpReadiness readiness) {
    GList *node = connection->ended.head;
    // Only a later stream, or the end, shows whether the connection was kept alive.
    if (connection->newest && node == &connection->newest->in_queue && readiness == HTTP_SETTLED &&
        !connection->is_over)
        node = node->next;
    if (!node)
        return NULL;
    Http2Stream *stream = node->data;
    g_queue_unlink(&connection->ended, node);
    connection->head_bytes -= stream->head_bytes;
    stream->transaction->keep_alive = stream->transaction->seq < connection->slots;
    if (stream == connection->newest)
        connection->newest = NULL;
    return stream->transaction;
}

Transaction *http2_connection_idle(const Http2Connection *connection) {
    const Http2Stream *stream = connection->newest;
    return stream && stream->halves[HTTP_CLIENT].ended && stream->halves[HTTP_SERVER].ended
               ? stream->transaction
               : NULL;
}

const Transaction *http2_connection_peek(const Http2Connection *connection, uint32_t id,
                                         Span *received) {
    const Http2Stream *stream = streams_find(connection, id);
    Span body = stream ? stream->halves[HTTP_SERVER].body : SPAN_ABSENT;
    *received = body.ptr ? body : SPAN("");
    return stream ? stream->transaction : NULL;
}
