// What framer.c and framer_head.c share: the state, and the steps from one part of a message to the
// next.
#pragma once

#include "decode/http1/event.h"
#include "decode/http1/framing.h"
#include "decode/http1/syntax.h"

typedef enum {
    FRAMER_HEAD,
    FRAMER_STATED_LENGTH, // the line after the head of a rebuilt message
    FRAMER_COUNTED_BODY,
    FRAMER_BODY_TO_CLOSE,
    FRAMER_CHUNK_SIZE,
    FRAMER_CHUNK_DATA,
    FRAMER_CHUNK_END,
    FRAMER_TRAILERS,
    FRAMER_DONE,
    FRAMER_BROKEN // the message's end cannot be found
} FramerState;

// What is known of a message when it begins. The spans are copied.
typedef struct {
    HttpSide from;
    bool exact;
    bool bodiless; // whatever its headers say
    Span blank;    // empty lines before it
    Span line;     // with its ending unless it was cut; absent in a reply without a status line
    StartLine parsed;
    HttpEvent first;
    HttpEvent now;
} MessageStart;

// A zeroed Framer is ready to begin. Its buffers serve one message after another.
typedef struct {
    GString *wire;
    GString *chunks;
    Transaction *transaction;
    Message *message; // NULL once it has ended, though its bytes may still be passed over
    FramerState state;
    HttpSide from;
    bool exact;
    bool bodiless;
    bool bare_lf;
    bool lacks_body;
    bool has_events;      // whose times are noted
    bool in_start_line;   // passing over the rest of one that is past the limit
    size_t section_start; // in `wire`: of the header lines, the trailers or the body
    size_t line_start;
    size_t lines;
    uint64_t dropped; // bytes past the limits
    uint64_t remaining;
    DeclaredBody declared;
    HttpEvent last;
} Framer;

static inline const char *framer_role(const Framer *framer) {
    return framer->from == HTTP_CLIENT ? "request" : "response";
}

#define FRAMER_NOTE(framer, kind, format, ...)                                                     \
    transaction_note((framer)->transaction, kind, "the %s " format, framer_role(framer),           \
                     ##__VA_ARGS__)

// `wire`, emptied for the next message.
GString *framer_empty_wire(Framer *framer);

void framer_begin_section(Framer *framer, FramerState state);
void framer_begin_counted_body(Framer *framer, uint64_t length);

// Gives the message its bytes, and lets go of it. The state stays.
void framer_end_message(Framer *framer, bool complete);

// Ends a complete message, whose `last` bytes are not yet in `wire`.
void framer_finish(Framer *framer, Span last);
