// Times as servers write them, for programs and for people. No I/O, and no look at the clock.
#pragma once

#include "decode/time/pattern.h"

// Times of one notation may differ in what a clock changes, and in nothing that a reader of them
// would have to be told.
typedef enum {
    NOTATION_NONE,
    NOTATION_HTTP,      // Sun, 27 Dec 2026 09:46:01 GMT; also with dashes, RFC 2822 and asctime
    NOTATION_ISO,       // 2026-12-27T09:46:01.5Z, with a zone
    NOTATION_ISO_LOCAL, // without one
    NOTATION_SQL,       // a space in place of the T; perhaps with a zone, or Go's "+0000 UTC"
    NOTATION_ISO_BASIC, // 20261227T094601Z, and a file name's 20261227-094601 or
                        // 2026-12-27_09-46-01
    NOTATION_DATE,      // 2026-12-27
    NOTATION_NUMERIC,   // 2026/12/27 09:46, 27.12.2026, 12/27/26, 9:46 AM; perhaps as 2026\/12\/27
    NOTATION_WORDS,     // Dec. 27, 2026, 9:46 a.m.; Sunday 27th December; 27/Dec/2026:09:46:01
    NOTATION_OF_DAY,    // 09:46, 9:46:01 PM
    NOTATION_RELATIVE,  // 2 minutes ago, just now, in 3 days, yesterday
    NOTATION_YEAR,      // 2026. Like the numbers below, only time_of gives it
    NOTATION_SECONDS,   // since the epoch, as are the next three; each may have a fraction
    NOTATION_MILLISECONDS,
    NOTATION_MICROSECONDS,
    NOTATION_NANOSECONDS
} Notation;

typedef struct {
    Notation notation;
    size_t len;            // of its text
    int64_t resolution_us; // of its last field: 1000 for "01.500", a minute for "09:46"; at least 1
    TimeFields fields;     // private to time/
} Time;

// The written time that `text` begins with, and that ends at the end of a word; else
// NOTATION_NONE. An impossible one, such as 2026-02-31, is none. It is called at each word of a
// page, so it refuses quickly.
Time time_at_start(Span text);

// All of `text` as a time. Only this gives a year, a count since the epoch (for the years 2001 to
// 2200), or digits alone, as in 20261227 and 20261227094601.
Time time_of(Span text);

typedef enum {
    READING_UTC,
    READING_LOCAL,   // it has no zone, and is taken to be in this machine's
    READING_SWAPPED, // 01/02/2027 may be in January or in February
    READING_SWAPPED_LOCAL,
    READINGS
} Reading;

// The moments that a time may stand for: from `from_us` up to `to_us`, since the epoch.
typedef struct {
    int64_t from_us;
    int64_t to_us;
} Period;

// False if the time has no such reading; each has READING_UTC. `now_us` is when it was written: a
// relative time counts from then, and one without a date or a year takes the nearest. A relative
// time may have been rounded either way, and its period covers both.
// The unswapped order is month first with slashes, else day first; where that is impossible, as in
// 27/12/2026, both readings give the other. So keep each reading that fits, not only the first.
bool time_period(const Time *time, Reading reading, int64_t now_us, Period *period);

// Appends `text`, which is all of a time, moved by `by_us` and written the same way: the same
// separators, zone and number of digits. False, with nothing appended, for a notation that is for
// people: numeric, words, of day, relative or year. What is finer than its last field is cut off.
bool time_append_moved(GString *out, Span text, int64_t by_us);

static inline bool time_has_zone(const Time *time) {
    return time->fields.has_zone;
}

static inline bool notation_is_number(Notation notation) {
    return notation >= NOTATION_YEAR;
}

// For a person, such as "an HTTP date".
const char *notation_description(Notation notation);

// For a file, such as "http" or "epoch-ms"; and back, with NOTATION_NONE for an unknown name.
const char *notation_name(Notation notation);
Notation notation_named(Span name);
