// A message's kind is evidence about what it holds, as a request's path is: 42["login", ...].
#pragma once

#include "sanitise/redact/names.h"

// Zeroed but for the first two, it is ready for a transaction's messages.
typedef struct {
    const Transaction *transaction;
    Names *names;
    size_t positions[2]; // by sender: of the message whose topic is known, from 1
    Topic topics[2];
} StreamTopics;

// A server's message may also answer the client's login just before it.
Topic stream_topic(StreamTopics *topics, size_t position);

// Takes the next token off a Sec-WebSocket-Protocol, where a browser must put one for want of any
// other header. Absent at the end.
Span subprotocols_take_token(Span *list);
