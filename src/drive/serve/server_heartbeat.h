// The heartbeats that a WebSocket's server sends of its own accord. Many clients hang up without.
#pragma once

#include "core/message/transaction.h"

typedef struct {
    int64_t period_us; // 0 if it sends none
    size_t position;   // of a recorded one, unless it has a `body`
    Span body;         // that the protocol prescribes; else absent
} ServerHeartbeat;

ServerHeartbeat server_heartbeat_of(const Transaction *recorded);

// Whether a client's message is the answer to one.
bool server_heartbeat_is_answered_by(const Transaction *live, const StreamMessage *message);
