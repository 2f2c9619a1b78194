// Which recorded times came from a clock, and so move with it. docs/serve.md has the rules.
#pragma once

#include "decode/time/notation.h"

// When a message was made.
typedef struct {
    Period own;         // from its request's first byte to its own last
    int64_t capture_us; // when its capture began
} MessageTime;

typedef enum {
    CLOCK_NONE,    // it was typed or stored long before, as a birthday is
    CLOCK_NOW,     // it is the time of the message
    CLOCK_EARLIER, // of an earlier step
    CLOCK_OFFSET   // such as an expiry, or "a week ago"
} ClockKind;

// `text` is all of a time, or else has no kind.
ClockKind clock_kind(Span text, MessageTime message_time);

// Whether `live`, which was sent at `now_us`, was made as the recorded time was.
bool clock_agrees(Span recorded, MessageTime message_time, Span live, int64_t now_us);

// By how much a time of that resolution moves. It is whole steps of that, so that times keep their
// distances.
static inline int64_t clock_shift(int64_t resolution_us, int64_t then_us, int64_t now_us) {
    return (now_us / resolution_us - then_us / resolution_us) * resolution_us;
}
