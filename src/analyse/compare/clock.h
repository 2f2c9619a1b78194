// Times as servers write them, and whether two are the same reading of two clocks.
#pragma once

#include "core/base/span.h"

typedef enum {
    NOTATION_NONE,
    NOTATION_HTTP,
    NOTATION_ISO,       // with a zone
    NOTATION_ISO_LOCAL, // without one
    NOTATION_SQL,       // a space in place of the T
    NOTATION_ISO_BASIC,
    NOTATION_DATE,
    NOTATION_SECONDS, // since the epoch, as are the next three
    NOTATION_MILLISECONDS,
    NOTATION_MICROSECONDS,
    NOTATION_NANOSECONDS
} Notation;

typedef struct {
    Notation notation;
    int64_t seconds; // since the epoch
    size_t len;      // of its text
} Reading;

// The written date that `text` begins with, if any. Numbers are not looked for.
Reading reading_at_start(Span text);

// All of `text` as a time, a count since the epoch included.
Reading reading_of(Span text);

static inline bool notation_is_number(Notation notation) {
    return notation >= NOTATION_SECONDS;
}

const char *notation_name(Notation notation);

// When one exchange took place in each of two runs, in seconds since the epoch.
typedef struct {
    int64_t expected;
    int64_t actual;
    // The range of actual - expected over the exchanges so far. A time that a server stored
    // earlier keeps the shift that it had then, and waits are dropped in a replay.
    int64_t least_shift;
    int64_t greatest_shift;
    int64_t slack; // how long the exchange took
    bool begun;
} Moment;

void moment_advance(Moment *moment, int64_t expected_us, int64_t actual_us, int64_t elapsed_us);

// Whether the expected side's reading is near enough to its exchange to have come from a clock.
bool reading_is_current(Reading expected, const Moment *moment);

// Whether both lie at one distance from their exchanges.
bool readings_agree(Reading expected, Reading actual, const Moment *moment);
