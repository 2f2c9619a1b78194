// The two byte streams that follow a WebSocket's handshake, to the messages of its transaction. It
// does no I/O. Whatever breaks the rules or passes a limit becomes an anomaly; docs/websocket.md
// lists them.
#pragma once

#include "core/message/transaction.h"

typedef struct WebSocket WebSocket;

// `handshake` has its response, takes the messages, and must outlive it.
WebSocket *websocket_new(Transaction *handshake);
void websocket_free(WebSocket *socket);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WebSocket, websocket_free)

// The bytes are copied. Returns how many of the side's bytes have turned out to be unreadable.
uint64_t websocket_data(WebSocket *socket, Sender from, Span bytes, uint64_t event, int64_t t_us);

// `lost` bytes are missing here; 0 if their number is not known. Unless they fall within one
// frame's payload, nothing more of that side can be read.
void websocket_gap(WebSocket *socket, Sender from, uint64_t lost);

// Nothing more will come.
void websocket_end(WebSocket *socket);
