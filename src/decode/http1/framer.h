// Reads one message, from the end of its start line to the end of its body. Where a message
// starts is for requests.c and responses.c to decide.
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

// Why a message stops before its framing says so.
typedef enum {
    CUT_BY_FIN,       // which completes a body that runs to the close
    CUT_BY_EARLY_FIN, // which does not
    CUT_BY_RESET,
    CUT_BY_END,
    CUT_BY_GAP,
    CUT_BY_NEXT_MESSAGE,
    CUT_BY_ANSWER
} Cut;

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
    bool in_start_line;   // passing over the rest of one that is past the limit
    size_t section_start; // in `wire`: of the header lines, the trailers or the body
    size_t line_start;
    size_t lines;
    uint64_t dropped; // bytes past the limits
    uint64_t remaining;
    DeclaredBody declared;
    HttpEvent last;
} Framer;

// Returns the message, in the transaction's arena, for the caller to attach.
Message *framer_begin(Framer *framer, Transaction *transaction, const MessageStart *start);

// Takes the message's bytes off `bytes`. Returns whether it is done or broken.
bool framer_feed(Framer *framer, Span *bytes, HttpEvent event);

// Ends the message with what it has. If feeding goes on, its other bytes are passed over.
void framer_cut(Framer *framer, Cut cause);

// After a cut: whether `lost` bytes all fall within the body, so that its end is still known.
bool framer_skip(Framer *framer, uint64_t lost);

// Forgets the message in progress, which was none after all. Returns the number of its bytes.
uint64_t framer_drop(Framer *framer);

// Whether the head has ended and no byte of the body has come.
bool framer_is_before_body(const Framer *framer);

void framer_clear(Framer *framer);
