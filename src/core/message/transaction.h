// A request and what answered it: one line of the corpus. docs/corpus-format.md gives each
// field's meaning. A transaction's arena owns everything that it points to, literals aside.
#pragma once

#include "core/base/arena.h"
#include "core/message/status.h"
#include "core/message/stream_message.h"

typedef enum {
    CLOSED_BY_NOBODY,
    CLOSED_BY_CLIENT,
    CLOSED_BY_SERVER
} ClosedBy;

typedef struct {
    Span kind;
    Span detail; // UTF-8; may quote a message, and is then sanitised like one
} Anomaly;

typedef struct {
    Span where;
    Span at;      // UTF-8; absent if the value has no name
    int64_t item; // NO_ITEM outside a list of headers
    uint64_t offset;
    uint64_t length;
    Span spelling;
    Span rule;
    Span placeholder;
    Span format; // as value_format names it; absent if there is none, and for a password
} Redaction;

// When something happened, by both of a capture's clocks.
typedef struct {
    int64_t t_us;
    uint64_t event; // 0 if it is not known
} Moment;

enum {
    NO_ITEM = -1,
    NO_ELAPSED = -1
};

typedef struct {
    Arena arena;
    Span capture;
    uint64_t conn;
    uint64_t seq;
    uint32_t stream; // of HTTP/2; otherwise 0
    Span listen;     // these three are absent where an import does not know them
    Span upstream;
    Span scheme;
    Span upstream_scheme; // absent unless it is another
    bool exact;
    int64_t t_us;       // when the request began, in microseconds into the capture
    int64_t time_us;    // the same moment, in microseconds since the epoch
    int64_t elapsed_us; // NO_ELAPSED without a response
    bool keep_alive;
    ClosedBy closed_by;
    Moment closed_at;  // only if it is open-ended
    Message *request;  // NULL where there was none
    Message *response; // likewise
    Message *interim;
    size_t interim_count;
    StreamMessage *messages; // of both sides, in the order in which they ended
    size_t message_count;
    Moment *events; // when each event of an event stream ended, as far as that is known
    size_t event_count;
    size_t events_read; // while it is decoded: the bytes of the body that hold those
    Redaction *redactions;
    size_t redaction_count;
    Anomaly *anomalies;
    size_t anomaly_count;
} Transaction;

Transaction *transaction_new(void);
// The same, with room for two heads and a small body in one block.
Transaction *transaction_new_preallocated(void);
void transaction_free(Transaction *transaction);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Transaction, transaction_free)

// A copy that can be edited alone, but whose bytes are still the original's: free it first.
Transaction *transaction_borrow(const Transaction *original);

// An empty, incomplete message in the transaction's arena, not yet attached to it.
Message *transaction_new_message(Transaction *transaction);

// These keep the spans as they are, so the bytes must already be the transaction's. The lists
// must be grown by these functions only.
void transaction_add_header(Transaction *transaction, Headers *headers, Header header);
void transaction_add_interim(Transaction *transaction, const Message *message);
void transaction_add_message(Transaction *transaction, StreamMessage message);
void transaction_add_event(Transaction *transaction, Moment end);
void transaction_add_redaction(Transaction *transaction, Redaction redaction);
void transaction_add_anomaly(Transaction *transaction, Anomaly anomaly);

// A copy whose names and values are the transaction's own.
Headers transaction_copy_headers(Transaction *transaction, const Headers *original);

// Adds an anomaly. `kind` is a literal; bytes of the detail that are not UTF-8 are replaced.
void transaction_note(Transaction *transaction, const char *kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

// Whether the response has a status of 400 or more, or a grpc-status that is not OK.
static inline bool transaction_is_error(const Transaction *transaction) {
    return transaction->response && status_as_http(message_status(transaction->response)) >= 400;
}

// Whether one of its messages travelled in HTTP/2's frames. The request of an upgrade did not.
static inline bool transaction_is_http2(const Transaction *transaction, const Message *message) {
    return transaction->stream && span_equal(message->version, HTTP2_VERSION);
}

// Makes the 101 of an upgrade to HTTP/2 the response again, as earlier releases read it. False if
// there is none.
bool transaction_undo_upgrade(Transaction *transaction);

// When its capture began, in microseconds since the epoch.
static inline int64_t transaction_capture_start_us(const Transaction *transaction) {
    return transaction->time_us - transaction->t_us;
}

// Whether the server accepted a WebSocket.
bool transaction_is_websocket(const Transaction *transaction);

// Whether its answer may go on until a side leaves: a WebSocket, an event stream or a gRPC call.
bool transaction_is_open_ended(const Transaction *transaction);

bool transaction_has_anomaly(const Transaction *transaction, Span kind);

// What an anomaly says of one side. A corpus keeps that only in the detail's words, so these look
// for words that every release has written, and that must stay.
bool transaction_has_stray_answer_bytes(const Transaction *transaction);
bool transaction_has_answer_head_past_limit(const Transaction *transaction);
bool transaction_has_answer_too_large_to_decompress(const Transaction *transaction);

// Whether the peers exchanged bytes of it that nothing could search: lost, past a limit or
// withheld.
bool transaction_has_unread_bytes(const Transaction *transaction);

// Whether the client may have left before the response ended. One that runs to the close is
// complete even then, if the server closed in turn.
bool transaction_may_be_left(const Transaction *transaction);

static inline Span transaction_server_scheme(const Transaction *transaction) {
    return transaction->upstream_scheme.len ? transaction->upstream_scheme : transaction->scheme;
}

// As it was sent: letter case counts, and an override does not.
static inline bool transaction_has_method(const Transaction *transaction, Span method) {
    return transaction->request && span_equal(transaction->request->method, method);
}

// Of an answer to it that has this status.
static inline bool transaction_rules_out_body(const Transaction *transaction, int status) {
    return status_rules_out_body(status,
                                 transaction->request ? transaction->request->method : SPAN_ABSENT);
}
