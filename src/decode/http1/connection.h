// The two byte streams of one connection, to transactions. It does no I/O: push what happened, in
// the order in which it happened, then take what is ready. Whatever breaks the rules becomes an
// anomaly; docs/corpus-format.md lists them.
//
// A transaction comes with its messages (dechunked, with their `wire`), seq, t_us, elapsed_us,
// keep_alive, closed_by and anomalies. The other fields are the caller's to fill.
#pragma once

#include "core/message/transaction.h"
#include "decode/http1/event.h"

typedef struct HttpConnection HttpConnection;

// `exact` is false for messages that were rebuilt, as from HAR. Their headers frame nothing: after
// each head comes a line with the body's length, and the body. "-" before the length, or in its
// place, says that the body is left out.
HttpConnection *http_connection_new(bool exact);
void http_connection_free(HttpConnection *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpConnection, http_connection_free)

// The bytes are copied.
void http_connection_data(HttpConnection *connection, HttpSide from, Span bytes, HttpEvent event);

// `lost` bytes are missing here; 0 if their number is not known.
void http_connection_gap(HttpConnection *connection, HttpSide from, uint64_t lost, HttpEvent event);

// That side sends no more. After both have closed, the connection has ended.
void http_connection_fin(HttpConnection *connection, HttpSide from);
void http_connection_reset(HttpConnection *connection, HttpSide from);

// Nothing more will be pushed, so every transaction settles.
void http_connection_end(HttpConnection *connection);
bool http_connection_ended(const HttpConnection *connection);

// Adds an anomaly, copied, to the transaction in progress or just ended; else to the next.
void http_connection_note(HttpConnection *connection, Anomaly anomaly);

// The oldest transaction if it is ready, else NULL. The caller owns it.
Transaction *http_connection_take(HttpConnection *connection, HttpReadiness readiness);

// The oldest transaction not yet taken, as far as it is known, or NULL. `response` is set from the
// end of its status line, its `framing` from the end of its head, and bodies at their ends.
// Valid until the next push or take.
const Transaction *http_connection_peek(const HttpConnection *connection);

// The oldest transaction if it is whole, and waits only to be settled; else NULL. The connection
// still owns it, but will not read its bodies or its wire bytes again.
Transaction *http_connection_idle(const HttpConnection *connection);

// Whether the server has sent any byte of a message that has not ended.
bool http_connection_is_responding(const HttpConnection *connection);

// The content of the response in progress, dechunked; else empty. Valid as long as a peek is.
Span http_connection_body_so_far(const HttpConnection *connection);

// Whether the response in progress ends only when the server closes.
bool http_connection_awaits_close(const HttpConnection *connection);

// Whether the client's latest bytes belong to no request.
bool http_connection_client_strayed(const HttpConnection *connection);

// Whether a 101 or an accepted CONNECT has ended HTTP on this connection.
bool http_connection_is_tunnel(const HttpConnection *connection);

// Whether the newest transaction is a whole request and a 101 that switched to `protocol`. If so,
// `unread` is the number of bytes that the server has sent since.
bool http_connection_switched_to(const HttpConnection *connection, Span protocol, size_t *unread);

// For putting the transactions of many connections in order. A slot is reserved at the first
// byte of what may be a transaction; this counts them.
uint64_t http_connection_slots(const HttpConnection *connection);

// As http_connection_take, but one slot at a time. False if the oldest is not ready. Otherwise
// `*transaction` is NULL if the slot's bytes began no transaction after all.
bool http_connection_take_slot(HttpConnection *connection, HttpReadiness readiness,
                               Transaction **transaction);
