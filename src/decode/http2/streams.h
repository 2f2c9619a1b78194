// The life of a stream, from its opening until both sides have ended it.
#pragma once

#include "decode/http2/state.h"

// NULL unless it is open.
Http2Stream *streams_find(const Http2Connection *connection, uint32_t id);

// Reserves a slot for the transaction, which it takes over. NULL if too many are open.
Http2Stream *streams_open(Http2Connection *connection, uint32_t id, Transaction *transaction);

// The next piece of a DATA frame's content, as it came in one read. `is_last` if none can follow.
void streams_add_data(Http2Stream *stream, HttpSide from, Span bytes, bool is_last,
                      HttpEvent event);

// That side's message is whole.
void streams_finish(Http2Connection *connection, Http2Stream *stream, HttpSide from);

// That side's message, if it has not ended, ends with what it has. `cause` is such as "a gap".
void streams_cut(Http2Connection *connection, Http2Stream *stream, HttpSide from, const char *cause,
                 ClosedBy closer);

// The same for each open stream. `kind` names a further anomaly for them, or is NULL.
void streams_cut_all(Http2Connection *connection, HttpSide from, const char *cause, ClosedBy closer,
                     const char *kind);

// Cuts what a new stream can no longer get, from a side that is lost, closed or going away.
void streams_cut_if_ended(Http2Connection *connection, Http2Stream *stream);

void streams_reset(Http2Connection *connection, HttpSide from, uint32_t id, uint32_t code);
void streams_go_away(Http2Connection *connection, HttpSide from, uint32_t last_id, uint32_t code);

// Where to note what concerns the whole connection: its newest transaction, else its next.
Transaction *streams_notes(Http2Connection *connection);
