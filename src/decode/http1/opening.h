// Collects the line at a boundary between messages, until it is known to be a start line or not.
#pragma once

#include "decode/http1/resync.h"
#include "decode/http1/syntax.h"

typedef enum {
    OPENING_UNDECIDED,
    OPENING_ACCEPTED,
    OPENING_REFUSED
} OpeningState;

// A zeroed Opening is ready.
typedef struct {
    GString *held;
    size_t blank_len;    // of the empty lines that come first
    ReadPart first;      // of all that is held
    ReadPart line_first; // of the line after the empty ones
    HttpEvent last;
} Opening;

// Takes bytes off `bytes`, unless they show that this is no start line. A line past the limit is
// judged by its beginning. `parsed` points into the Opening.
OpeningState opening_feed(Opening *opening, HttpSide from, Span *bytes, ReadPart part,
                          StartLine *parsed);

Span opening_held(const Opening *opening);
Span opening_blank(const Opening *opening);
Span opening_line(const Opening *opening);

// Returns the number of bytes that it held.
size_t opening_reset(Opening *opening);
void opening_clear(Opening *opening);
