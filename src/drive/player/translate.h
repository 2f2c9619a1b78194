// A request, from one version of HTTP to the other. The player finishes every request as HTTP/1.1,
// since that is what a `sign` command reads, and so there is one way to each.
#pragma once

#include "core/message/transaction.h"

// An HTTP/2 request as HTTP/1.1 would have it, in `scratch`. `content` is its body as it travels,
// and `host` stands in if it has no authority.
Message *translate_to_http1(Transaction *scratch, const Message *request, Span content, Span host);

// Reads a finished request. In the result, the request's headers are HTTP/2's, with the
// pseudo-headers first, and its body is as it travels. NULL if the bytes are no request.
Transaction *translate_to_http2(Span bytes, const Transaction *recorded, Span scheme, Span host);

// Makes a WebSocket that HTTP/2 opened into the upgrade that HTTP/1.1 would have had, in which form
// it is played and compared. No header changes its position. Leaves any other transaction alone.
void translate_websocket(Transaction *recorded);
