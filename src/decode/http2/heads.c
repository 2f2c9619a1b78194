#include "decode/http2/heads.h"

#include "core/message/anomaly.h"
#include "decode/http2/block.h"
#include "decode/http2/fields.h"
#include "decode/http2/streams.h"

#include <inttypes.h>

static Http2Stream *open_at(Http2Connection *connection, uint32_t id, HttpEvent event) {
    Transaction *transaction = transaction_new_preallocated();
    transaction->t_us = event.t_us;
    return streams_open(connection, id, transaction);
}

void heads_begin(Http2Connection *connection, HttpSide from, uint32_t promised, HttpEvent event) {
    Http2Sender *sender = &connection->senders[from];
    Http2Block *block = &sender->block;
    block->stream = promised ?: (uint32_t)sender->frame.stream_id;
    block->sender = promised ? HTTP_CLIENT : from;
    block->first = event;
    block->ends_stream = promised || sender->frame.flags & NGHTTP2_FLAG_END_STREAM;
    bool is_own = block->stream % 2 == (from == HTTP_CLIENT);
    if (block->sender != HTTP_CLIENT || !is_own || block->stream <= sender->highest_stream ||
        streams_find(connection, block->stream))
        return;
    sender->highest_stream = block->stream;
    Http2Stream *stream = open_at(connection, block->stream, event);
    if (stream && promised)
        transaction_note(stream->transaction, ANOMALY_PUSH,
                         "the server pushed this along with stream %" PRId32
                         "; the client sent no request",
                         sender->frame.stream_id);
    if (stream)
        streams_cut_if_ended(connection, stream);
}

// A response to a request that was never read. What comes on a stream that has ended is no such
// thing: it was on its way when the stream was reset.
static Http2Stream *open_unasked(Http2Connection *connection, const Http2Block *block) {
    if (block->sender != HTTP_SERVER || block->stream % 2 == 0 ||
        block->stream <= connection->senders[HTTP_CLIENT].highest_stream ||
        !span_starts_with(span_of_buffer(block->text), SPAN(":status")))
        return NULL;
    Http2Stream *stream = open_at(connection, block->stream, block->first);
    if (!stream)
        return NULL;
    transaction_note(stream->transaction, ANOMALY_NO_REQUEST,
                     "no request is known for this response");
    streams_cut_if_ended(connection, stream);
    streams_finish(connection, stream, HTTP_CLIENT);
    return stream;
}

static Framing framing_of(const Transaction *transaction, const Message *message, HttpSide sender) {
    if (sender == HTTP_SERVER && transaction_rules_out_body(transaction, message->status))
        return FRAMING_NONE;
    return headers_find(&message->headers, SPAN("content-length")).ptr ? FRAMING_LENGTH
                                                                       : FRAMING_CHUNKED;
}

// Unless it is a WebSocket, a tunnel's bytes cannot be sanitised, so they are only counted.
static void enter_tunnel(Http2Stream *stream, HttpEvent event) {
    Transaction *transaction = stream->transaction;
    Http2Half *client = &stream->halves[HTTP_CLIENT];
    stream->is_tunnel = true;
    client->uncounted += transaction->request->body_len + client->body.len;
    client->body = SPAN_ABSENT;
    if (client->buffer)
        g_string_free(g_steal_pointer(&client->buffer), TRUE);
    for (HttpSide side = HTTP_CLIENT; side <= HTTP_SERVER; side++) {
        Message *message = *http2_message_of(stream, side);
        message->wire = message->body = SPAN("");
        message->body_len = 0;
        message->framing = FRAMING_NONE;
        message->complete = !stream->halves[side].lacks_fields;
    }
    transaction->elapsed_us = MAX(event.t_us - transaction->t_us, 0);
    if (transaction_is_websocket(transaction))
        stream->websocket = websocket_new(transaction);
}

static void add_head(Http2Stream *stream, const Http2Block *block, HttpEvent event) {
    Transaction *transaction = stream->transaction;
    Message *message = transaction_new_message(transaction);
    fields_read_head(transaction, message, block_fields(block, transaction), block->sender);
    message->framing = framing_of(transaction, message, block->sender);
    message->first_event = block->first.number;
    message->last_event = event.number;
    if (block->sender == HTTP_SERVER && message->status / 100 == 1) {
        message->complete = !block->dropped;
        transaction_add_interim(transaction, message);
        return;
    }
    *http2_message_of(stream, block->sender) = message;
    if (message->status / 100 == 2 && transaction_has_method(transaction, SPAN("CONNECT")))
        enter_tunnel(stream, event);
}

static void add_trailers(Http2Stream *stream, const Http2Block *block) {
    Transaction *transaction = stream->transaction;
    Headers fields =
        fields_read_trailers(transaction, block_fields(block, transaction), block->sender);
    Message *message = *http2_message_of(stream, block->sender);
    for (size_t i = 0; i < fields.count; i++)
        transaction_add_header(transaction, &message->trailers, fields.items[i]);
}

static void add_block(Http2Connection *connection, Http2Stream *stream, const Http2Block *block,
                      HttpEvent event) {
    Http2Half *half = &stream->halves[block->sender];
    bool has_head = *http2_message_of(stream, block->sender) != NULL;
    // Past the limit, a stream still gets the little that is kept of its final heads.
    bool is_left_out =
        connection->head_bytes > HTTP2_HEADS_LIMIT &&
        (has_head || span_starts_with(span_of_buffer(block->text), SPAN(":status1")));
    if ((block->dropped || is_left_out) && !half->lacks_fields)
        transaction_note(
            stream->transaction, ANOMALY_LIMIT,
            "the %s is past the limit of %d bytes or %d fields in a head, or of %d MiB "
            "in all open heads; fields are left out",
            http2_message_name(block->sender), HTTP2_HEAD_LIMIT, HTTP2_FIELD_LIMIT,
            HTTP2_HEADS_LIMIT >> 20);
    half->lacks_fields |= block->dropped || is_left_out;
    half->last = event;
    if (is_left_out)
        return;
    stream->head_bytes += block_size(block);
    connection->head_bytes += block_size(block);
    if (has_head)
        add_trailers(stream, block);
    else
        add_head(stream, block, event);
}

void heads_end(Http2Connection *connection, HttpSide from, HttpEvent event) {
    Http2Block *block = &connection->senders[from].block;
    Http2Stream *stream =
        streams_find(connection, block->stream) ?: open_unasked(connection, block);
    if (stream && !stream->halves[block->sender].ended) {
        add_block(connection, stream, block, event);
        if (block->ends_stream)
            streams_finish(connection, stream, block->sender);
    }
    block_reset(block);
}
