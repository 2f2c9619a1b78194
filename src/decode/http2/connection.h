// The two byte streams of an HTTP/2 connection, to transactions. It is pushed and taken from as
// http1/connection.h is, but its transactions may end in any order. docs/http2.md says how a stream
// becomes one.
#pragma once

#include "core/message/transaction.h"
#include "decode/http1/event.h"

typedef struct Http2Connection Http2Connection;

Http2Connection *http2_connection_new(void);
void http2_connection_free(Http2Connection *connection);

// Before any push: stream 1 answers this HTTP/1.1 request, whose response is a 101. It takes over
// the transaction, which fills the first slot.
void http2_connection_upgrade(Http2Connection *connection, Transaction *transaction);

void http2_connection_data(Http2Connection *connection, HttpSide from, Span bytes, HttpEvent event);
void http2_connection_gap(Http2Connection *connection, HttpSide from, uint64_t lost,
                          HttpEvent event);
void http2_connection_close(Http2Connection *connection, HttpSide from, bool is_reset);
void http2_connection_end(Http2Connection *connection);
bool http2_connection_ended(const Http2Connection *connection);
void http2_connection_note(Http2Connection *connection, Anomaly anomaly);

// Ends a stream as if the client's RST_STREAM had been pushed, which may be waiting to be sent.
void http2_connection_abandon(Http2Connection *connection, uint32_t id);

// A slot is reserved for each stream as it opens; this counts them.
uint64_t http2_connection_slots(const Http2Connection *connection);

// Any transaction that is ready, else NULL. Its `seq` is its slot's number. The caller owns it.
Transaction *http2_connection_take(Http2Connection *connection, HttpReadiness readiness);

// As http_connection_idle, for the newest stream.
Transaction *http2_connection_idle(const Http2Connection *connection);

// The transaction of a stream that has not ended, as far as it is known, or NULL. `received` is set
// to the response's body so far. Both are valid until the next push or take.
const Transaction *http2_connection_peek(const Http2Connection *connection, uint32_t id,
                                         Span *received);
