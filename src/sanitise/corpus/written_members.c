#include "sanitise/corpus/written_members.h"

enum {
    DAYS_TO_1970 = 719468 // from 1 March of the year 0
};

// Whether `text` begins as `form` does, in which a 0 stands for any digit.
ALWAYS_INLINE bool has_form(Span text, Span form) {
    if (text.len < form.len)
        return false;
#pragma GCC unroll 32
    for (size_t i = 0; i < form.len; i++) {
        if (form.ptr[i] == '0' ? (uint8_t)(text.ptr[i] - '0') > 9 : text.ptr[i] != form.ptr[i])
            return false;
    }
    return true;
}

ALWAYS_INLINE int64_t digits_at(Span text, size_t start, size_t count) {
    int64_t sum = 0;
#pragma GCC unroll 6
    for (size_t i = 0; i < count; i++)
        sum = sum * 10 + (text.ptr[start + i] - '0');
    return sum;
}

bool take_written_milliseconds(JsonCursor *cursor, int64_t *microseconds) {
    uint64_t whole = 0;
    size_t point = scan_written_digits(cursor->text, cursor->at, &whole);
    if (!point || whole > MOST_MILLISECONDS ||
        !has_form(span_from(cursor->text, point), SPAN(".000,")))
        return false;
    *microseconds = (int64_t)whole * 1000 + digits_at(cursor->text, point + 1, 3);
    cursor->at = point + strlen(".000");
    return true;
}

// Years are counted from March, which puts a leap day at the end of one.
static int64_t days_since_1970(int64_t year, int64_t month, int64_t day) {
    year -= month < 3;
    int64_t days_before_month = (153 * ((month + 9) % 12) + 2) / 5;
    return year * 365 + year / 4 - year / 100 + year / 400 + days_before_month + day - 1 -
           DAYS_TO_1970;
}

bool take_written_time(JsonCursor *cursor, int64_t *time_us) {
    const Span form = SPAN("\"0000-00-00T00:00:00.000000Z\"");
    Span text = span_from(cursor->text, cursor->at);
    if (!has_form(text, form))
        return false;
    int64_t year = digits_at(text, 1, 4);
    int64_t month = digits_at(text, 6, 2);
    int64_t day = digits_at(text, 9, 2);
    int64_t hour = digits_at(text, 12, 2);
    int64_t minute = digits_at(text, 15, 2);
    int64_t second = digits_at(text, 18, 2);
    if (year < 1970 || hour > 23 || minute > 59 || second > 59 ||
        !g_date_valid_dmy((GDateDay)day, (GDateMonth)month, (GDateYear)year))
        return false;
    int64_t seconds = ((days_since_1970(year, month, day) * 24 + hour) * 60 + minute) * 60 + second;
    *time_us = seconds * G_USEC_PER_SEC + digits_at(text, 21, 6);
    cursor->at += form.len;
    return true;
}
