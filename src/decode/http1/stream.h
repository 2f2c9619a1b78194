// Bytes outside any message, in either direction.
#pragma once

#include "decode/http1/state.h"

// Counts the stream's unplaced bytes in an anomaly on its previous message.
void stream_note_unplaced(HttpConnection *connection, Stream *stream);
// Hands what the opening holds to the resync.
void stream_start_resync(Stream *stream, ResyncTarget target);
// Hands the bytes of a tunnel to its WebSocket, and counts those that nothing reads.
void stream_feed_opaque(HttpConnection *connection, HttpSide from, Span bytes, HttpEvent event);
// Stops looking for messages, and counts what was held for that.
void stream_give_up(Stream *stream, StreamState state);
