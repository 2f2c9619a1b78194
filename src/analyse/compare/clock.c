#include "analyse/compare/clock.h"

#include <stdlib.h>
#include <time.h>

enum {
    MINUTE = 60,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR,
    ROUNDING = 2, // seconds that are lost when two clocks are read and cut to whole seconds
    EPOCH_DIGITS = 10
};

typedef struct {
    Span text;
    size_t at;
} Cursor;

static bool take(Cursor *cursor, const char *choices) {
    bool there = byte_in(span_at(cursor->text, cursor->at), choices);
    cursor->at += there;
    return there;
}

static bool take_number(Cursor *cursor, size_t digits, int *number) {
    *number = 0;
    for (size_t i = 0; i < digits; i++) {
        char digit = span_at(cursor->text, cursor->at + i);
        if (!g_ascii_isdigit(digit))
            return false;
        *number = *number * 10 + (digit - '0');
    }
    cursor->at += digits;
    return true;
}

static bool take_time_of_day(Cursor *cursor, struct tm *time) {
    return take_number(cursor, 2, &time->tm_hour) && take(cursor, ":") &&
           take_number(cursor, 2, &time->tm_min) &&
           (!take(cursor, ":") || take_number(cursor, 2, &time->tm_sec));
}

static bool take_zone(Cursor *cursor, int *offset) {
    Cursor ahead = *cursor;
    int hours = 0;
    int minutes = 0;
    bool west = span_at(ahead.text, ahead.at) == '-';
    if (!take(&ahead, "Zz")) {
        if (!take(&ahead, "+-") || !take_number(&ahead, 2, &hours))
            return false;
        Cursor longer = ahead;
        take(&longer, ":");
        if (take_number(&longer, 2, &minutes))
            ahead = longer;
    }
    *offset = (west ? -1 : 1) * (hours * HOUR + minutes * MINUTE);
    *cursor = ahead;
    return true;
}

static Reading reading_from(Notation notation, struct tm time, int offset, size_t len) {
    if (time.tm_mon < 1 || time.tm_mon > 12 || time.tm_mday < 1 || time.tm_mday > 31)
        return (Reading){0};
    int64_t of_day = time.tm_hour * HOUR + time.tm_min * MINUTE + time.tm_sec;
    struct tm day = {
        .tm_year = time.tm_year - 1900, .tm_mon = time.tm_mon - 1, .tm_mday = time.tm_mday};
    return (Reading){notation, timegm(&day) + of_day - offset, len};
}

static Reading read_iso(Span text) {
    Cursor cursor = {text, 0};
    struct tm date = {0};
    if (!take_number(&cursor, 4, &date.tm_year) || !take(&cursor, "-") ||
        !take_number(&cursor, 2, &date.tm_mon) || !take(&cursor, "-") ||
        !take_number(&cursor, 2, &date.tm_mday))
        return (Reading){0};
    size_t date_len = cursor.at;
    struct tm time = date;
    if (!take(&cursor, "Tt ") || !take_time_of_day(&cursor, &time))
        return g_ascii_isalnum(span_at(text, date_len)) || span_at(text, date_len) == '-'
                   ? (Reading){0}
                   : reading_from(NOTATION_DATE, date, 0, date_len);
    if (span_at(text, cursor.at) == '.' && g_ascii_isdigit(span_at(text, cursor.at + 1)))
        cursor.at = span_skip(text, cursor.at + 1, "0123456789");
    int offset = 0;
    bool zoned = take_zone(&cursor, &offset);
    Notation notation = text.ptr[date_len] == ' ' ? NOTATION_SQL
                        : zoned                   ? NOTATION_ISO
                                                  : NOTATION_ISO_LOCAL;
    return reading_from(notation, time, offset, cursor.at);
}

// The basic form, 19941106T084937Z, as calendars and signed URLs write it.
static Reading read_iso_basic(Span text) {
    Cursor cursor = {text, 0};
    struct tm time = {0};
    if (span_at(text, strlen("19941106")) != 'T' || !take_number(&cursor, 4, &time.tm_year) ||
        !take_number(&cursor, 2, &time.tm_mon) || !take_number(&cursor, 2, &time.tm_mday) ||
        !take(&cursor, "T") || !take_number(&cursor, 2, &time.tm_hour) ||
        !take_number(&cursor, 2, &time.tm_min) || !take_number(&cursor, 2, &time.tm_sec))
        return (Reading){0};
    int offset = 0;
    take_zone(&cursor, &offset);
    return reading_from(NOTATION_ISO_BASIC, time, offset, cursor.at);
}

static bool take_month(Cursor *cursor, int *month) {
    static const char names[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    for (size_t i = 0; i < 12; i++) {
        if (span_starts_with(span_from(cursor->text, cursor->at), (Span){names + 3 * i, 3})) {
            *month = (int)i + 1;
            cursor->at += 3;
            return true;
        }
    }
    return false;
}

// "Sun, 06 Nov 1994 08:49:37 GMT", and the forms with hyphens that cookies keep alive.
static Reading read_http(Span text) {
    Cursor cursor = {text, 0};
    while (cursor.at < strlen("Wednesday") && g_ascii_isalpha(span_at(text, cursor.at)))
        cursor.at++;
    struct tm time = {0};
    if (!take(&cursor, ",") || !take(&cursor, " ") ||
        !(take_number(&cursor, 2, &time.tm_mday) || take_number(&cursor, 1, &time.tm_mday)) ||
        !take(&cursor, " -") || !take_month(&cursor, &time.tm_mon) || !take(&cursor, " -"))
        return (Reading){0};
    if (!take_number(&cursor, 4, &time.tm_year)) {
        if (!take_number(&cursor, 2, &time.tm_year))
            return (Reading){0};
        time.tm_year += time.tm_year < 70 ? 2000 : 1900;
    }
    if (!take(&cursor, " ") || !take_time_of_day(&cursor, &time) || !take(&cursor, " "))
        return (Reading){0};
    int offset = 0;
    Span zone = span_from(text, cursor.at);
    if (span_starts_with(zone, SPAN("GMT")) || span_starts_with(zone, SPAN("UTC")))
        cursor.at += 3;
    else if (!take_zone(&cursor, &offset))
        return (Reading){0};
    return reading_from(NOTATION_HTTP, time, offset, cursor.at);
}

Reading reading_at_start(Span text) {
    char first = span_at(text, 0);
    if (g_ascii_isdigit(first))
        return span_at(text, 4) == '-' ? read_iso(text) : read_iso_basic(text);
    return byte_in(first, "MTWFS") ? read_http(text) : (Reading){0};
}

static Reading read_epoch(Span text) {
    size_t digits = span_skip(text, 0, "0123456789");
    bool is_number = digits == text.len ||
                     (text.ptr[digits] == '.' && span_is_digits(span_from(text, digits + 1)));
    uint64_t seconds = 0;
    if (!is_number || digits < EPOCH_DIGITS || digits > EPOCH_DIGITS + 9 ||
        (digits - EPOCH_DIGITS) % 3 || !span_to_uint64(span_slice(text, 0, EPOCH_DIGITS), &seconds))
        return (Reading){0};
    return (Reading){(Notation)(NOTATION_SECONDS + (digits - EPOCH_DIGITS) / 3), (int64_t)seconds,
                     text.len};
}

Reading reading_of(Span text) {
    Reading reading = reading_at_start(text);
    return reading.notation && reading.len == text.len ? reading : read_epoch(text);
}

const char *notation_name(Notation notation) {
    static const char *const names[] = {"no time",
                                        "an HTTP date",
                                        "ISO 8601",
                                        "ISO 8601 without a zone",
                                        "a date, a space and a time",
                                        "ISO 8601 without separators",
                                        "a date alone",
                                        "epoch seconds",
                                        "epoch milliseconds",
                                        "epoch microseconds",
                                        "epoch nanoseconds"};
    return names[notation];
}

void moment_advance(Moment *moment, int64_t expected_us, int64_t actual_us, int64_t elapsed_us) {
    moment->expected = expected_us / G_USEC_PER_SEC;
    moment->actual = actual_us / G_USEC_PER_SEC;
    moment->slack = MAX(elapsed_us, 0) / G_USEC_PER_SEC;
    int64_t shift = moment->actual - moment->expected;
    moment->least_shift = moment->begun ? MIN(moment->least_shift, shift) : shift;
    moment->greatest_shift = moment->begun ? MAX(moment->greatest_shift, shift) : shift;
    moment->begun = true;
}

// An expiry may lie further off than a day, but then by whole hours.
static bool is_expiry(Reading reading, const Moment *moment) {
    int64_t distance = reading.seconds - moment->expected;
    return distance > 0 && (distance + ROUNDING) % HOUR <= 2 * ROUNDING + moment->slack;
}

bool reading_is_current(Reading expected, const Moment *moment) {
    return expected.notation && (llabs(expected.seconds - moment->expected) <= DAY + MINUTE ||
                                 is_expiry(expected, moment));
}

bool readings_agree(Reading expected, Reading actual, const Moment *moment) {
    int64_t shift = actual.seconds - expected.seconds;
    if (expected.notation == NOTATION_DATE)
        return shift / DAY == moment->actual / DAY - moment->expected / DAY;
    int64_t tolerance = MINUTE + moment->slack;
    return shift >= moment->least_shift - tolerance && shift <= moment->greatest_shift + tolerance;
}
