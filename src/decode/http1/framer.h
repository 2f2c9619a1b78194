// Reads one message, from the end of its start line to the end of its body. Where a message
// starts is for requests.c and responses.c to decide.
#pragma once

#include "decode/http1/framer_state.h"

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

// The content of the message in progress, dechunked. Valid until the next feed.
Span framer_body_so_far(const Framer *framer);
