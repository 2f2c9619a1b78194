// One side's bytes, cut into frames as they come: RFC 9113, sections 4 and 6. Nothing is buffered
// but a frame's fixed fields, so a frame may have any size.
#pragma once

#include "decode/http2/state.h"

void frames_feed(Http2Connection *connection, HttpSide from, Span bytes, HttpEvent event);

// `lost` bytes are missing here; 0 if their number is not known.
void frames_skip(Http2Connection *connection, HttpSide from, uint64_t lost, HttpEvent event);
