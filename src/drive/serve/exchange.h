// One live request, from its head to the end of its answer: who answers it, and when.
#pragma once

#include "drive/serve/identify.h"
#include "drive/serve/link.h"
#include "drive/serve/server.h"

enum {
    LARGEST_REQUEST = 256 << 20 // bytes, with all of its messages
};

typedef struct ServedExchange ServedExchange;

// Takes over `live`, whose request is `complete` if all of its body is there. The peer and the link
// outlive it.
ServedExchange *exchange_begin(MockServer *server, ClientPeer *peer, ClientLink link,
                               Transaction *live);

// More of the request's body, or a WebSocket's frames.
void exchange_receive(ServedExchange *exchange, Span bytes);
void exchange_end_request(ServedExchange *exchange);

// The client has closed its side. Gives whether an answer will come all the same.
bool exchange_outlasts_client(ServedExchange *exchange);

// At any time, but not from within a call of its link other than `flush`.
void exchange_free(ServedExchange *exchange);
