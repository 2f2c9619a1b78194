// Who sent some bytes, and when; and when what they make is ready.
#pragma once

#include "core/message/stream_message.h"

#include <stdint.h>

typedef enum {
    HTTP_CLIENT,
    HTTP_SERVER
} HttpSide;

static inline Sender sender_of(HttpSide side) {
    return side == HTTP_CLIENT ? SENDER_CLIENT : SENDER_SERVER;
}

// One read from a socket. Numbers rise over both sides of a connection, and give causal order.
typedef struct {
    uint64_t number;
    int64_t t_us;
} HttpEvent;

// How much must be known of a transaction before it is taken. What is learnt after that is noted
// on the next one.
typedef enum {
    HTTP_SETTLED,    // nothing that follows can change it
    HTTP_WHOLE,      // both messages have ended; keep_alive and closed_by may not be known
    HTTP_TALKED_OUT, // the same, and a WebSocket has ended too
    HTTP_ANSWERED    // the response has ended; a request that is still being sent is cut short
} HttpReadiness;
