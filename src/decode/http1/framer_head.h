// The framer's reading of the start line, the headers and the trailers.
#pragma once

#include "decode/http1/framer_state.h"

void framer_set_start_line(Framer *framer, const MessageStart *start);
void framer_feed_fields(Framer *framer, Span *bytes);
// Gives the message the header or trailer lines that `wire` holds before `end`.
void framer_keep_fields(Framer *framer, size_t end);
