// One recorded connection, played in its own version of HTTP if the host speaks that, and else in
// the other. docs/http2.md has the rules. It is used as a channel is.
#pragma once

#include "drive/player/multiplexer.h"

// It is ready once `all` is set, and must stay in place until the loop has ended.
typedef struct {
    Channels *all;
    GSList *channels;     // HTTP/1: more than one where recorded streams ran side by side
    GSList *multiplexers; // HTTP/2, the newest first
    bool has_streams;     // as it was recorded
    bool is_upgraded;     // by the host
    bool released;
} PlayedConnection;

void played_connection_add(PlayedConnection *connection, PendingRequest *pending);
void played_connection_flush(PlayedConnection *connection);
bool played_connection_is_clear(const PlayedConnection *connection);

// It may be called again, and on one that was never used.
void played_connection_release(PlayedConnection *connection);
