#include "decode/http2/frames.h"

#include "core/base/terminal.h"
#include "core/message/anomaly.h"
#include "decode/http2/block.h"
#include "decode/http2/heads.h"
#include "decode/http2/streams.h"

#include <inttypes.h>

enum {
    ID_SIZE = 4,
    PRIORITY_SIZE = 5
};

static uint32_t number_at(const uint8_t *bytes) {
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return GUINT32_FROM_BE(number);
}

static uint32_t id_at(const uint8_t *bytes) {
    return number_at(bytes) & INT32_MAX;
}

// Where the next frame begins, or what its headers would mean, can no longer be known.
static void lose(Http2Connection *connection, HttpSide from, const char *kind, const char *cause) {
    Http2Sender *sender = &connection->senders[from];
    sender->state = HTTP2_LOST;
    sender->loss_kind = kind;
    sender->loss = cause;
    // A promised request is the server's to finish.
    Http2Stream *promised = from == HTTP_SERVER && sender->block.sender == HTTP_CLIENT
                                ? streams_find(connection, sender->block.stream)
                                : NULL;
    if (promised)
        streams_cut(connection, promised, HTTP_CLIENT, cause, CLOSED_BY_NOBODY);
    block_clear(&sender->block);
    streams_cut_all(connection, from, cause, CLOSED_BY_NOBODY, kind);
}

static bool has_block(const nghttp2_frame_hd *frame) {
    return frame->type == NGHTTP2_HEADERS || frame->type == NGHTTP2_PUSH_PROMISE ||
           frame->type == NGHTTP2_CONTINUATION;
}

static bool is_padded(const nghttp2_frame_hd *frame) {
    return frame->flags & NGHTTP2_FLAG_PADDED &&
           (frame->type == NGHTTP2_DATA || frame->type == NGHTTP2_HEADERS ||
            frame->type == NGHTTP2_PUSH_PROMISE);
}

static size_t prefix_size(const nghttp2_frame_hd *frame) {
    size_t size = is_padded(frame);
    if (frame->type == NGHTTP2_HEADERS && frame->flags & NGHTTP2_FLAG_PRIORITY)
        return size + PRIORITY_SIZE;
    if (frame->type == NGHTTP2_PUSH_PROMISE || frame->type == NGHTTP2_RST_STREAM)
        return size + ID_SIZE;
    return frame->type == NGHTTP2_GOAWAY ? HTTP2_LONGEST_PREFIX : size;
}

static const char *fault_of(const Http2Sender *sender, HttpSide from) {
    const nghttp2_frame_hd *frame = &sender->frame;
    bool continues = frame->type == NGHTTP2_CONTINUATION;
    if (!sender->has_frame && frame->type != NGHTTP2_SETTINGS)
        return "an opening that is not HTTP/2's";
    if (continues != (sender->continued != 0) ||
        (continues && (uint32_t)frame->stream_id != sender->continued))
        return "a header block whose frames are out of order";
    if (frame->length < prefix_size(frame))
        return "a frame that is too short";
    if ((has_block(frame) || frame->type == NGHTTP2_DATA) && !frame->stream_id)
        return "a frame that lacks its stream";
    return frame->type == NGHTTP2_PUSH_PROMISE && from == HTTP_CLIENT ? "a client's PUSH_PROMISE"
                                                                      : NULL;
}

static void read_header(Http2Connection *connection, HttpSide from) {
    Http2Sender *sender = &connection->senders[from];
    sender->frame = (nghttp2_frame_hd){.length = number_at(sender->held) >> 8,
                                       .type = sender->held[3],
                                       .flags = sender->held[4],
                                       .stream_id = (int32_t)id_at(sender->held + 5)};
    const char *fault = fault_of(sender, from);
    if (fault) {
        sender->unread += HTTP2_FRAME_HEADER;
        lose(connection, from, sender->has_frame ? ANOMALY_BAD_FRAME : ANOMALY_HTTP2, fault);
        return;
    }
    sender->has_frame = true;
    sender->state = HTTP2_IN_PREFIX;
    sender->remaining = prefix_size(&sender->frame);
}

static void read_prefix(Http2Connection *connection, HttpSide from, HttpEvent event) {
    Http2Sender *sender = &connection->senders[from];
    const nghttp2_frame_hd *frame = &sender->frame;
    const uint8_t *fields = sender->held + HTTP2_FRAME_HEADER;
    size_t rest = frame->length - prefix_size(frame);
    sender->padding = is_padded(frame) ? *fields++ : 0;
    if (sender->padding > rest || (frame->type == NGHTTP2_PUSH_PROMISE && !id_at(fields))) {
        lose(connection, from, ANOMALY_BAD_FRAME,
             sender->padding > rest ? "a frame that is shorter than its padding"
                                    : "a frame that lacks its stream");
        return;
    }
    sender->state = HTTP2_IN_CONTENT;
    sender->remaining = rest - sender->padding;
    if (frame->type == NGHTTP2_HEADERS || frame->type == NGHTTP2_PUSH_PROMISE)
        heads_begin(connection, from, frame->type == NGHTTP2_HEADERS ? 0 : id_at(fields), event);
    else if (frame->type == NGHTTP2_RST_STREAM)
        streams_reset(connection, from, (uint32_t)frame->stream_id, number_at(fields));
    else if (frame->type == NGHTTP2_GOAWAY)
        streams_go_away(connection, from, id_at(fields), number_at(fields + ID_SIZE));
}

static Http2Stream *stream_of_data(const Http2Connection *connection, HttpSide from) {
    const nghttp2_frame_hd *frame = &connection->senders[from].frame;
    return frame->type == NGHTTP2_DATA ? streams_find(connection, (uint32_t)frame->stream_id)
                                       : NULL;
}

static bool inflate_fragment(Http2Connection *connection, HttpSide from, Span bytes, bool is_last) {
    size_t room = HTTP2_HEADS_LIMIT - MIN(connection->head_bytes, HTTP2_HEADS_LIMIT);
    bool is_decoded = block_feed(&connection->senders[from].block, bytes, is_last, room);
    if (!is_decoded)
        lose(connection, from, ANOMALY_BAD_FRAME, "a header block that cannot be decompressed");
    return is_decoded;
}

static void end_frame(Http2Connection *connection, HttpSide from, HttpEvent event) {
    Http2Sender *sender = &connection->senders[from];
    const nghttp2_frame_hd *frame = &sender->frame;
    sender->state = HTTP2_IN_HEADER;
    sender->remaining = HTTP2_FRAME_HEADER;
    sender->held_len = 0;
    Http2Stream *stream = stream_of_data(connection, from);
    if (stream && frame->flags & NGHTTP2_FLAG_END_STREAM) {
        streams_add_data(stream, from, SPAN(""), true, event);
        streams_finish(connection, stream, from);
    } else if (has_block(frame)) {
        bool is_last = frame->flags & NGHTTP2_FLAG_END_HEADERS;
        sender->continued = is_last ? 0 : (uint32_t)frame->stream_id;
        if (is_last && inflate_fragment(connection, from, SPAN(""), true))
            heads_end(connection, from, event);
    }
}

// Goes on to the next part of a frame that needs any bytes.
static void advance(Http2Connection *connection, HttpSide from, HttpEvent event) {
    Http2Sender *sender = &connection->senders[from];
    while (!sender->remaining && sender->state < HTTP2_LOST) {
        if (sender->state == HTTP2_IN_PREFACE) {
            sender->state = HTTP2_IN_HEADER;
            sender->remaining = HTTP2_FRAME_HEADER;
        } else if (sender->state == HTTP2_IN_HEADER) {
            read_header(connection, from);
        } else if (sender->state == HTTP2_IN_PREFIX) {
            read_prefix(connection, from, event);
        } else if (sender->state == HTTP2_IN_CONTENT) {
            sender->state = HTTP2_IN_PADDING;
            sender->remaining = sender->padding;
        } else {
            end_frame(connection, from, event);
        }
    }
}

static void read_piece(Http2Connection *connection, HttpSide from, Span piece, HttpEvent event) {
    Http2Sender *sender = &connection->senders[from];
    Http2Stream *stream;
    if (sender->state == HTTP2_IN_PREFACE) {
        if (!span_starts_with(span_from(HTTP2_PREFACE, HTTP2_PREFACE.len - sender->remaining),
                              piece)) {
            sender->unread += HTTP2_PREFACE.len - sender->remaining + piece.len;
            lose(connection, from, ANOMALY_HTTP2, "an opening that is not HTTP/2's");
        }
    } else if (sender->state == HTTP2_IN_HEADER || sender->state == HTTP2_IN_PREFIX) {
        memcpy(sender->held + sender->held_len, piece.ptr, piece.len);
        sender->held_len += piece.len;
    } else if (sender->state == HTTP2_IN_CONTENT && has_block(&sender->frame)) {
        if (!inflate_fragment(connection, from, piece, false))
            sender->unread += piece.len;
    } else if (sender->state == HTTP2_IN_CONTENT && (stream = stream_of_data(connection, from))) {
        bool is_last =
            piece.len == sender->remaining && sender->frame.flags & NGHTTP2_FLAG_END_STREAM;
        streams_add_data(stream, from, piece, is_last, event);
    }
}

void frames_feed(Http2Connection *connection, HttpSide from, Span bytes, HttpEvent event) {
    Http2Sender *sender = &connection->senders[from];
    while (bytes.len && sender->state < HTTP2_LOST) {
        Span piece = span_slice(bytes, 0, MIN(bytes.len, sender->remaining));
        bytes = span_from(bytes, piece.len);
        read_piece(connection, from, piece, event);
        sender->remaining -= piece.len;
        advance(connection, from, event);
    }
    sender->unread += bytes.len;
}

void frames_skip(Http2Connection *connection, HttpSide from, uint64_t lost, HttpEvent event) {
    Http2Sender *sender = &connection->senders[from];
    // Bytes that are known to lie within one DATA frame held no header block.
    bool is_within_data = sender->state == HTTP2_IN_CONTENT && sender->frame.type == NGHTTP2_DATA &&
                          lost && lost <= sender->remaining;
    Http2Stream *stream = is_within_data ? stream_of_data(connection, from) : NULL;
    Transaction *notes = stream ? stream->transaction : streams_notes(connection);
    if (lost)
        transaction_note(notes, ANOMALY_GAP, "the capture lacks %" PRIu64 " byte%s from the %s",
                         lost, plural(lost), http2_side_name(from));
    else
        transaction_note(notes, ANOMALY_GAP,
                         "the capture lacks an unknown number of bytes from the %s",
                         http2_side_name(from));
    if (stream)
        streams_cut(connection, stream, from, "a gap", CLOSED_BY_NOBODY);
    if (is_within_data) {
        sender->remaining -= lost;
        advance(connection, from, event);
    } else if (sender->state < HTTP2_LOST) {
        lose(connection, from, ANOMALY_GAP, "a gap");
    }
}
