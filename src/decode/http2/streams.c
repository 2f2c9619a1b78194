#include "decode/http2/streams.h"

#include "core/base/terminal.h"
#include "core/message/anomaly.h"
#include "core/message/event_stream.h"
#include "core/message/status.h"
#include "decode/grpc/frames.h"

#include <inttypes.h>

enum {
    SMALL_PIECE = 1024 // little is lost if more of the body follows it
};

static ClosedBy closer_of(HttpSide side) {
    return side == HTTP_CLIENT ? CLOSED_BY_CLIENT : CLOSED_BY_SERVER;
}

// One side's ids are all odd, or all even.
static size_t place_of(uint32_t id) {
    return id / 2 % HTTP2_STREAM_PLACES;
}

Http2Stream *streams_find(const Http2Connection *connection, uint32_t id) {
    Http2Stream *stream = connection->places[place_of(id)];
    if (stream && stream->transaction->stream == id)
        return stream;
    return connection->displaced ? g_hash_table_lookup(connection->displaced, GUINT_TO_POINTER(id))
                                 : NULL;
}

static void add_by_id(Http2Connection *connection, Http2Stream *stream) {
    uint32_t id = stream->transaction->stream;
    if (!connection->places[place_of(id)]) {
        connection->places[place_of(id)] = stream;
        return;
    }
    if (!connection->displaced)
        connection->displaced = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(connection->displaced, GUINT_TO_POINTER(id), stream);
}

static void remove_by_id(Http2Connection *connection, const Http2Stream *stream) {
    uint32_t id = stream->transaction->stream;
    if (connection->places[place_of(id)] == stream)
        connection->places[place_of(id)] = NULL;
    else
        g_hash_table_remove(connection->displaced, GUINT_TO_POINTER(id));
}

Http2Stream *streams_open(Http2Connection *connection, uint32_t id, Transaction *transaction) {
    if (connection->open.length >= HTTP2_STREAM_LIMIT) {
        connection->passed_over++;
        transaction_free(transaction);
        return NULL;
    }
    Http2Stream *stream = arena_new(&transaction->arena, Http2Stream, 1);
    stream->in_queue.data = stream;
    stream->transaction = transaction;
    transaction->stream = id;
    transaction->seq = ++connection->slots;
    g_queue_push_tail_link(&connection->open, &stream->in_queue);
    add_by_id(connection, stream);
    connection->newest = stream;
    g_autoptr(Transaction) notes = g_steal_pointer(&connection->unattached);
    for (size_t i = 0; notes && i < notes->anomaly_count; i++)
        transaction_add_anomaly(transaction, notes->anomalies[i]);
    if (notes)
        arena_take_over(&transaction->arena, &notes->arena);
    return stream;
}

Transaction *streams_notes(Http2Connection *connection) {
    if (connection->newest)
        return connection->newest->transaction;
    return connection->unattached = connection->unattached ?: transaction_new();
}

// A body that is likely to be just this piece goes straight to where it stays.
static void add_to_body(Arena *arena, Http2Half *half, Span piece, bool is_last) {
    if (!half->body.ptr && piece.len <= (is_last ? ARENA_LARGEST_COPY : SMALL_PIECE)) {
        half->body = arena_copy(arena, piece);
        return;
    }
    if (!half->buffer) {
        half->buffer = g_string_sized_new(half->body.len + piece.len);
        span_append(half->buffer, half->body);
    }
    span_append(half->buffer, piece);
    half->body = span_of_buffer(half->buffer);
}

void streams_add_data(Http2Stream *stream, HttpSide from, Span bytes, bool is_last,
                      HttpEvent event) {
    Http2Half *half = &stream->halves[from];
    if (half->ended)
        return;
    half->last = event;
    if (stream->is_tunnel || !*http2_message_of(stream, from)) {
        // After bytes that were passed over, no frame's start is known.
        half->uncounted += stream->websocket && !half->uncounted
                               ? websocket_data(stream->websocket, sender_of(from), bytes,
                                                event.number, event.t_us)
                               : bytes.len;
    } else if (bytes.len) {
        if (!half->body.ptr) {
            const Message *head = *http2_message_of(stream, from);
            half->is_grpc = message_is_grpc(head) && !message_is_grpc_web(head);
        }
        add_to_body(&stream->transaction->arena, half, bytes, is_last);
        if (from == HTTP_SERVER && event_stream_is_plain(stream->transaction->response))
            event_stream_note(stream->transaction, half->body, (Moment){event.t_us, event.number});
        StreamMessage model = {sender_of(from), .t_us = event.t_us, .event = event.number};
        if (half->is_grpc)
            half->framed = grpc_read_messages(stream->transaction, model, half->body, half->framed);
    }
}

static Span keep_body(Arena *arena, Http2Half *half) {
    Span body = half->body;
    half->body = SPAN_ABSENT;
    g_autoptr(GString) buffer = g_steal_pointer(&half->buffer);
    if (!buffer)
        return body.ptr ? body : SPAN("");
    return body.len <= ARENA_LARGEST_COPY ? arena_copy(arena, body)
                                          : arena_adopt(arena, g_steal_pointer(&buffer));
}

static void check_length(Transaction *transaction, Message *message, HttpSide from) {
    uint64_t stated = 0;
    if (message->framing == FRAMING_CHUNKED && !message->body_len && !message->trailers.count)
        message->framing = FRAMING_NONE;
    else if (message->framing == FRAMING_NONE && message->body_len)
        transaction_note(transaction, ANOMALY_BAD_FRAMING,
                         "the %s has a body where HTTP allows none", http2_message_name(from));
    else if (message->framing == FRAMING_LENGTH &&
             !(span_to_uint64(headers_find(&message->headers, SPAN("content-length")), &stated) &&
               stated == message->body_len))
        transaction_note(transaction, ANOMALY_BAD_FRAMING,
                         "the %s has a Content-Length that is not the length of its DATA",
                         http2_message_name(from));
}

static void note_uncounted(const Http2Stream *stream) {
    uint64_t counts[] = {stream->halves[0].uncounted, stream->halves[1].uncounted};
    if (stream->is_tunnel && (!stream->websocket || counts[0] || counts[1]))
        transaction_note(stream->transaction, ANOMALY_TUNNEL,
                         "a tunnel: %" PRIu64 " byte%s from the client and %" PRIu64
                         " from the server, not kept",
                         counts[HTTP_CLIENT], plural(counts[HTTP_CLIENT]), counts[HTTP_SERVER]);
    for (HttpSide from = HTTP_CLIENT; !stream->is_tunnel && from <= HTTP_SERVER; from++) {
        if (counts[from])
            transaction_note(stream->transaction, ANOMALY_STRAY_BYTES,
                             "%" PRIu64 " byte%s from the %s outside any message", counts[from],
                             plural(counts[from]), http2_side_name(from));
    }
}

static void end_half(Http2Connection *connection, Http2Stream *stream, HttpSide from,
                     bool is_whole) {
    Transaction *transaction = stream->transaction;
    Http2Half *half = &stream->halves[from];
    Message *message = *http2_message_of(stream, from);
    half->ended = true;
    // A tunnel's messages end with their heads.
    if (message && !stream->is_tunnel) {
        message->wire = message->body = keep_body(&transaction->arena, half);
        message->body_len = message->body.len;
        message->complete = is_whole && !half->lacks_fields;
        message->last_event = half->last.number;
        if (half->is_grpc)
            grpc_end_messages(transaction, sender_of(from), half->framed);
        if (is_whole)
            check_length(transaction, message, from);
        if (from == HTTP_SERVER)
            transaction->elapsed_us = MAX(half->last.t_us - transaction->t_us, 0);
    }
    if (!stream->halves[!from].ended)
        return;
    if (stream->websocket)
        websocket_end(stream->websocket);
    note_uncounted(stream);
    g_clear_pointer(&stream->websocket, websocket_free);
    remove_by_id(connection, stream);
    g_queue_unlink(&connection->open, &stream->in_queue);
    g_queue_push_tail_link(&connection->ended, &stream->in_queue);
}

void streams_finish(Http2Connection *connection, Http2Stream *stream, HttpSide from) {
    if (stream->halves[from].ended)
        return;
    if (from == HTTP_SERVER && !stream->transaction->response)
        streams_cut(connection, stream, from, "the end of its stream", CLOSED_BY_SERVER);
    else
        end_half(connection, stream, from, true);
}

void streams_cut(Http2Connection *connection, Http2Stream *stream, HttpSide from, const char *cause,
                 ClosedBy closer) {
    Transaction *transaction = stream->transaction;
    if (stream->halves[from].ended)
        return;
    if (!*http2_message_of(stream, from) && from == HTTP_SERVER)
        transaction_note(transaction, ANOMALY_NO_RESPONSE, "no response was read before %s", cause);
    else if (!stream->is_tunnel)
        transaction_note(transaction, ANOMALY_CUT, "the %s was cut short by %s, in its %s",
                         http2_message_name(from), cause,
                         *http2_message_of(stream, from) ? "body" : "head");
    if (from == HTTP_SERVER)
        transaction->closed_by = closer;
    end_half(connection, stream, from, false);
}

static void note_loss(const Http2Stream *stream, HttpSide from, const char *kind,
                      const char *cause) {
    if (strcmp(kind, ANOMALY_HTTP2) == 0)
        transaction_note(stream->transaction, kind, "the %s does not speak HTTP/2",
                         http2_side_name(from));
    else
        transaction_note(stream->transaction, kind,
                         "after %s, HPACK's state is lost, and nothing more from the %s is decoded",
                         cause, http2_side_name(from));
}

void streams_cut_all(Http2Connection *connection, HttpSide from, const char *cause, ClosedBy closer,
                     const char *kind) {
    for (GList *node = connection->open.head, *next; node; node = next) {
        Http2Stream *stream = node->data;
        next = node->next;
        if (kind && !stream->halves[from].ended)
            note_loss(stream, from, kind, cause);
        streams_cut(connection, stream, from, cause, closer);
    }
}

static void note_refusal(const Http2Stream *stream) {
    if (!stream->halves[HTTP_SERVER].ended && !stream->transaction->response)
        transaction_note(stream->transaction, ANOMALY_REFUSED,
                         "the server said that it did not act on this request");
}

static void cut_if_refused(Http2Connection *connection, Http2Stream *stream) {
    uint32_t id = stream->transaction->stream;
    if (id % 2 == 0 || id <= connection->last_served || stream->transaction->response)
        return;
    note_refusal(stream);
    streams_cut(connection, stream, HTTP_SERVER, "the server's GOAWAY", CLOSED_BY_SERVER);
}

void streams_cut_if_ended(Http2Connection *connection, Http2Stream *stream) {
    for (HttpSide from = HTTP_CLIENT; from <= HTTP_SERVER; from++) {
        const Http2Sender *sender = &connection->senders[from];
        // A pushed request comes from the server.
        if (sender->loss && stream->transaction->stream % 2)
            note_loss(stream, from, sender->loss_kind, sender->loss);
    }
    const Http2Sender *server = &connection->senders[HTTP_SERVER];
    if (server->loss)
        streams_cut(connection, stream, HTTP_SERVER, server->loss, CLOSED_BY_NOBODY);
    else if (server->state == HTTP2_CLOSED)
        streams_cut(connection, stream, HTTP_SERVER, "a close", connection->closed_by);
    else
        cut_if_refused(connection, stream);
}

void streams_reset(Http2Connection *connection, HttpSide from, uint32_t id, uint32_t code) {
    Http2Stream *stream = streams_find(connection, id);
    if (!stream)
        return;

    if (from == HTTP_SERVER && code == NGHTTP2_REFUSED_STREAM)
        note_refusal(stream);
    if (!stream->halves[HTTP_SERVER].ended && transaction_is_open_ended(stream->transaction))
        stream->transaction->closed_at = connection->latest;
    g_autofree char *cause = g_strdup_printf("the %s's RST_STREAM (%s)", http2_side_name(from),
                                             nghttp2_http2_strerror(code));
    streams_cut(connection, stream, HTTP_CLIENT, cause, closer_of(from));
    streams_cut(connection, stream, HTTP_SERVER, cause, closer_of(from));
}

void streams_go_away(Http2Connection *connection, HttpSide from, uint32_t last_id, uint32_t code) {
    Http2Sender *sender = &connection->senders[from];
    if (code != NGHTTP2_NO_ERROR && !sender->has_failed)
        transaction_note(streams_notes(connection), ANOMALY_GOAWAY,
                         "the %s ended the connection with %s", http2_side_name(from),
                         nghttp2_http2_strerror(code));
    sender->has_failed |= code != NGHTTP2_NO_ERROR;
    if (from == HTTP_CLIENT || last_id >= connection->last_served)
        return;
    connection->last_served = last_id;
    for (GList *node = connection->open.head, *next; node; node = next) {
        next = node->next;
        cut_if_refused(connection, node->data);
    }
}
