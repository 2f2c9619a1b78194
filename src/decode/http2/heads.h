// What a header block is to its stream: a request, an interim or final response, or trailers.
#pragma once

#include "decode/http2/state.h"

// At the start of a HEADERS frame, or of a PUSH_PROMISE for the stream `promised`; else that is 0.
// Opens the stream if it is new.
void heads_begin(Http2Connection *connection, HttpSide from, uint32_t promised, HttpEvent event);

// Once that side's block has been decoded to its end.
void heads_end(Http2Connection *connection, HttpSide from, HttpEvent event);
