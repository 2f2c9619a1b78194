// The inside of an Http2Connection; private to http2/.
#pragma once

#include "core/message/transaction.h"
#include "decode/http1/event.h"
#include "decode/http2/hpack_memory.h"
#include "decode/http2/opening.h"
#include "decode/websocket/websocket.h"

#include <nghttp2/nghttp2.h>

enum {
    HTTP2_STREAM_LIMIT = 10000,           // open at once
    HTTP2_HEAD_LIMIT = 1024 * 1024,       // bytes in one header list, decompressed
    HTTP2_FIELD_LIMIT = 10000,            // fields in one
    HTTP2_TABLE_LIMIT = 1024 * 1024,      // bytes in an HPACK table
    HTTP2_HEADS_LIMIT = 64 * 1024 * 1024, // bytes for the heads of all streams not yet taken
    HTTP2_LONGEST_PREFIX = 8,             // GOAWAY's
    HTTP2_STREAM_PLACES = 64
};

// What one side sends on a stream.
typedef struct {
    Span body;       // so far: in the transaction's arena, or else in `buffer`
    GString *buffer; // NULL unless the body is large, or came in several pieces
    size_t framed;   // of a gRPC call: how much of the body has been read as messages
    bool is_grpc;
    HttpEvent last;
    uint64_t uncounted; // bytes of DATA that are in no body
    bool lacks_fields;
    bool ended;
} Http2Half;

// It lives in its transaction's arena.
typedef struct {
    GList in_queue; // `open`, and then `ended`
    Transaction *transaction;
    Http2Half halves[2]; // by HttpSide
    size_t head_bytes;
    bool is_tunnel;
    WebSocket *websocket; // that reads the tunnel, or NULL
} Http2Stream;

typedef struct {
    uint32_t name;
    uint32_t value;
} FieldLengths;

// The fields of a header block, gathered over its frames.
typedef struct {
    nghttp2_hd_inflater *inflater; // NULL until the first block
    HpackMemory memory;            // the inflater's
    GString *text;                 // names and values, end to end
    GString *lengths;              // FieldLengths, end to end
    size_t spare;                  // fields kept past the limits
    uint64_t dropped;              // bytes
    uint32_t stream;               // whose message it is: for a PUSH_PROMISE, the promised one
    HttpSide sender;               // of that message: for a PUSH_PROMISE, the client
    HttpEvent first;
    bool ends_stream;
} Http2Block;

typedef enum {
    HTTP2_IN_PREFACE,
    HTTP2_IN_HEADER,
    HTTP2_IN_PREFIX, // the fixed fields at the start of a payload
    HTTP2_IN_CONTENT,
    HTTP2_IN_PADDING,
    HTTP2_LOST, // nothing more can be decoded, so bytes are only counted
    HTTP2_CLOSED
} Http2State;

// One direction.
typedef struct {
    Http2State state;
    uint8_t held[HTTP2_FRAME_HEADER + HTTP2_LONGEST_PREFIX];
    size_t held_len;
    nghttp2_frame_hd frame;
    size_t remaining; // of the state's part of the frame
    size_t padding;
    uint32_t continued; // the stream whose CONTINUATION must come next, or 0
    bool has_frame;
    Http2Block block;
    uint32_t highest_stream; // that this side opened
    const char *loss_kind;   // of anomaly; set once it is lost
    const char *loss;        // such as "a gap"
    uint64_t unread;         // bytes since then
    bool has_failed;         // it sent GOAWAY with an error
} Http2Sender;

typedef struct Http2Connection {
    Http2Sender senders[2]; // by HttpSide
    // Those in `open`, by id. Ids are given out in order, so few find their place taken.
    Http2Stream *places[HTTP2_STREAM_PLACES];
    GHashTable *displaced; // NULL until one does
    GQueue open;
    GQueue ended;
    Http2Stream *newest;     // unless it has been taken
    Transaction *unattached; // holds the anomalies that await the next stream
    uint64_t slots;
    size_t head_bytes;
    uint64_t passed_over; // streams past the limit
    uint32_t last_served; // the highest of the client's streams that GOAWAY leaves an answer to
    Moment latest;        // of the bytes at hand
    ClosedBy closed_by;
    bool is_over;
} Http2Connection;

static inline const char *http2_side_name(HttpSide side) {
    return side == HTTP_CLIENT ? "client" : "server";
}

static inline const char *http2_message_name(HttpSide sender) {
    return sender == HTTP_CLIENT ? "request" : "response";
}

static inline Message **http2_message_of(const Http2Stream *stream, HttpSide sender) {
    return sender == HTTP_CLIENT ? &stream->transaction->request : &stream->transaction->response;
}
