// Reads the fields of a time by a pattern; private to time/. In a pattern:
//
//   Y  a year        V  one from 1900 to 2200   X  one of two digits
//   M  a month, 01   L  1 or 01                 N  January, Jan or Sept   B  Jan
//   D  a day, 01     E  1 or 01                 A  like E, perhaps with a space before it
//   H  an hour, 01   G  1 or 01                 I  a minute   S  a second   F  its fraction
//   W  Tuesday, Tues or Tue     J  Tue          P  am or p.m.   K  noon or midnight
//   Z  a zone's name            O  +1, +01 or +01:00            R  +0100 or +01:00, of a real zone
//   C  a zone's name in brackets                T  today, yesterday or tomorrow
//   Q  a quantity               U  its unit
//   <  the quantity is an upper bound           >  the time lies ahead
//   ~  the day and the month may be the other way round
//   $  the end of a word        (a|b)  the first that fits      [a|b]  the same, or nothing
//
// Anything else stands for itself, in either case, and a mark also in its escaped spellings.
#pragma once

#include "core/base/span.h"

#define SECOND_US INT64_C(1000000)
#define MINUTE_US (60 * SECOND_US)
#define HOUR_US (60 * MINUTE_US)
#define DAY_US (24 * HOUR_US)
#define MONTH_US (2629746 * SECOND_US) // on average

enum {
    NO_YEAR = -1,
    MAX_TIME_MARKS = 12
};

// What is not written is 0.
typedef struct {
    int year; // or NO_YEAR
    int month, day, hour, minute, second, microsecond;
    int weekday; // 1 for Sunday
    int offset_s;
    int64_t distance_us; // into the past, for a relative time
    int64_t margin_us;   // by how much that may be out
    int64_t epoch_us;    // of a count since the epoch, which has no other field
    bool has_month, has_day, has_hour, has_zone;
    bool may_swap; // the day and the month
} TimeFields;

// Where a field of the date or the clock stands.
typedef struct {
    char code;
    Span text;
} TimeMark;

typedef struct {
    Span text;
    size_t at;
    TimeFields fields;
    int64_t resolution_us; // of the finest field
    int quantity;
    bool is_bound, is_ahead, has_offset;
    TimeMark *marks; // the caller's room for MAX_TIME_MARKS, or NULL
    size_t mark_count;
} TimeScan;

extern const char *const month_names[12];
extern const char *const weekday_names[7];

// Any date of a leap year passes with NO_YEAR.
static inline bool is_date(int year, int month, int day) {
    // The calendar repeats every 400 years, and GLib has no year 0.
    return g_date_valid_dmy((GDateDay)day, (GDateMonth)month,
                            (GDateYear)(MAX(year, 0) % 400 + 2000));
}

// Reads on from `scan->at`. After a false answer, `scan` is of no further use.
bool pattern_scan(TimeScan *scan, const char *pattern);
