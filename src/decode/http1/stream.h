// Bytes outside any message, in either direction.
#pragma once

#include "decode/http1/state.h"

// Counts the stream's unplaced bytes in an anomaly on its previous message.
void stream_note_unplaced(HttpConnection *connection, Stream *stream);
// Hands what the opening holds to the resync.
void stream_start_resync(Stream *stream, ResyncTarget target);
// Stops looking for messages, and counts what was held for that.
void stream_give_up(Stream *stream, StreamState state);
