// What the two halves of the framer share: framer_head.c reads the start line, the headers and the
// trailers, and framer.c the body.
#pragma once

#include "decode/http1/framer.h"

static inline const char *framer_role(const Framer *framer) {
    return framer->from == HTTP_CLIENT ? "request" : "response";
}

#define NOTE(framer, kind, format, ...)                                                            \
    transaction_note((framer)->transaction, kind, "the %s " format, framer_role(framer),           \
                     ##__VA_ARGS__)

void framer_set_start_line(Framer *framer, const MessageStart *start);
void framer_feed_fields(Framer *framer, Span *bytes);
// Gives the message the header or trailer lines that `wire` holds before `end`.
void framer_keep_fields(Framer *framer, size_t end);

void framer_begin_section(Framer *framer, FramerState state);
void framer_begin_counted_body(Framer *framer, uint64_t length);
void framer_finish(Framer *framer);
