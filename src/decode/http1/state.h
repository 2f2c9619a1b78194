// The inside of an HttpConnection; private to http1/.
#pragma once

#include "core/message/transaction.h"
#include "decode/http1/framer.h"
#include "decode/http1/opening.h"
#include "decode/websocket/websocket.h"

// A slot in the connection's order, and the transaction that may come to fill it. It lives in
// that transaction's arena.
typedef struct Exchange {
    struct Exchange *next;
    Transaction *transaction;
    uint64_t slot;
    bool expects_response;
    bool request_open; // from its first byte, before it is known to be a request
    bool response_open;
    bool filled; // it will be a line
} Exchange;

typedef enum {
    STREAM_AT_BOUNDARY,
    STREAM_IN_MESSAGE,
    STREAM_IN_SURPLUS, // of a known length: a body where HTTP allows none
    STREAM_RESYNCING,
    STREAM_OPAQUE, // a tunnel or another protocol, which is only counted
    STREAM_CLOSED
} StreamState;

// One direction.
typedef struct {
    StreamState state;
    Opening opening;
    Framer framer;
    Resync resync;
    Exchange *current;  // whose message is being read, if any
    Exchange *previous; // whose message began last, unless it has been taken
    bool after_gap;     // no message has begun since one
    uint64_t unplaced;  // bytes outside any message that no anomaly counts yet
    uint64_t received;
    uint64_t last_event;
    char first_bytes[4]; // they name another protocol
} Stream;

// How sure it is that the latest response is one.
typedef enum {
    DOUBT_NONE,
    DOUBT_UNASKED, // no request was waiting
    DOUBT_QUOTED,  // it may be no more than text in a surplus
    DOUBT_HEADLESS // it has no status line, and is a surplus if one follows
} ResponseDoubt;

typedef struct HttpConnection {
    bool exact;
    Stream client;
    Stream server;

    Exchange *oldest;
    Exchange *newest;
    Exchange *waiting; // the oldest that expects a response
    uint64_t slots;
    uint64_t lines_taken;
    uint64_t latest_request;  // its slot, or 0
    uint64_t latest_response; // likewise
    bool has_line;
    Transaction *unattached; // holds the anomalies that await the next message

    ResponseDoubt doubt;
    uint64_t forbidden_len; // of the body that the last response declared and may not have
    uint64_t quotation_len; // a response of just this length may be such a body
    bool forbidden_chunks;
    bool body_refused;  // of a request that has been cut, so the next bytes may be another
    bool pipelines;     // the client has been seen not to wait for a response
    bool lost_requests; // a gap may have taken the request that a response answers
    uint64_t unpaired;  // requests given up after a gap, whose responses may still come

    bool is_tunnel;
    WebSocket *websocket; // that reads the tunnel, until its handshake is taken
    Exchange *handshake;
    bool is_http2;
    ClosedBy closed_by;
    bool was_reset;
    bool ended;
} HttpConnection;
