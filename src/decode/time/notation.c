// The notations' names, and the moments that a time stands for.
#include "decode/time/notation.h"

#include <stdlib.h>
#include <time.h>

static const struct {
    const char *name;
    const char *description;
} notations[] = {[NOTATION_NONE] = {"none", "no time"},
                 [NOTATION_HTTP] = {"http", "an HTTP date"},
                 [NOTATION_ISO] = {"iso", "ISO 8601"},
                 [NOTATION_ISO_LOCAL] = {"iso-local", "ISO 8601 without a zone"},
                 [NOTATION_SQL] = {"sql", "a date, a space and a time"},
                 [NOTATION_ISO_BASIC] = {"iso-basic", "ISO 8601 without separators"},
                 [NOTATION_DATE] = {"date", "a date alone"},
                 [NOTATION_NUMERIC] = {"numeric", "a date in numbers"},
                 [NOTATION_WORDS] = {"words", "a date in words"},
                 [NOTATION_OF_DAY] = {"time-of-day", "a time of day"},
                 [NOTATION_RELATIVE] = {"relative", "a relative time"},
                 [NOTATION_YEAR] = {"year", "a year"},
                 [NOTATION_SECONDS] = {"epoch-s", "epoch seconds"},
                 [NOTATION_MILLISECONDS] = {"epoch-ms", "epoch milliseconds"},
                 [NOTATION_MICROSECONDS] = {"epoch-us", "epoch microseconds"},
                 [NOTATION_NANOSECONDS] = {"epoch-ns", "epoch nanoseconds"}};

const char *notation_description(Notation notation) {
    return notations[notation].description;
}

const char *notation_name(Notation notation) {
    return notations[notation].name;
}

Notation notation_named(Span name) {
    for (size_t i = 0; i < G_N_ELEMENTS(notations); i++) {
        if (span_equal(name, span_of_string(notations[i].name)))
            return (Notation)i;
    }
    return NOTATION_NONE;
}

// Since 1970, of a month that is counted from the year 0.
static int64_t days_before_month(int months) {
    // GDate is far quicker than timegm, but lacks some years. The calendar repeats after 400.
    const int cycle_months = 400 * 12;
    const int64_t cycle_days = 146097;
    const int64_t day_of_1970 = 719163;
    int cycles = months / cycle_months - 2;
    months -= cycles * cycle_months;
    GDate first = {0};
    g_date_set_dmy(&first, 1, (GDateMonth)(months % 12 + 1), (GDateYear)(months / 12));
    return cycles * cycle_days + g_date_get_julian(&first) - day_of_1970;
}

// A wall-clock time is counted here as if it were in UTC. The month may be 0 or 13. Nearly all the
// times of a recording are in one month.
static int64_t wall_day_us(int year, int month, int day) {
    static _Thread_local int known_months = 1970 * 12;
    static _Thread_local int64_t known_days;
    int months = year * 12 + month - 1;
    if (months != known_months)
        known_days = days_before_month(known_months = months);
    return (known_days + day - 1) * DAY_US;
}

static bool is_nearer(int64_t candidate, int64_t best, int64_t now) {
    return llabs(candidate - now) < llabs(best - now);
}

// The wall-clock time at which the period starts. `now_us` is a wall-clock time too.
static int64_t wall_start_us(const Time *time, int month, int day, int64_t now_us) {
    const TimeFields *fields = &time->fields;
    int64_t clock_us = fields->hour * HOUR_US + fields->minute * MINUTE_US +
                       fields->second * SECOND_US + fields->microsecond;
    if (fields->year != NO_YEAR)
        return wall_day_us(fields->year, MAX(month, 1), MAX(day, 1)) + clock_us;
    int64_t best_us = now_us - now_us % DAY_US + clock_us;
    if (time->notation == NOTATION_RELATIVE)
        return best_us - fields->distance_us;
    if (!month) {
        int64_t other_us = best_us + (best_us < now_us ? DAY_US : -DAY_US);
        return is_nearer(other_us, best_us, now_us) ? other_us : best_us;
    }
    // Far enough to find a 29 February.
    int this_year = (int)(1970 + now_us / (12 * MONTH_US));
    best_us = INT64_MAX / 2;
    for (int year = this_year - 4; year <= this_year + 4; year++) {
        int64_t start_us = wall_day_us(year, month, day) + clock_us;
        if (is_date(year, month, day) && is_nearer(start_us, best_us, now_us))
            best_us = start_us;
    }
    return best_us;
}

// An hour that occurs twice is taken on the same side of the change as `now`.
static int64_t from_wall_us(GTimeZone *zone, int now, int64_t wall_us) {
    gint64 seconds = wall_us / SECOND_US;
    GTimeType type = g_time_zone_is_dst(zone, now) ? G_TIME_TYPE_DAYLIGHT : G_TIME_TYPE_STANDARD;
    return wall_us -
           g_time_zone_get_offset(zone, g_time_zone_adjust_time(zone, type, &seconds)) * SECOND_US;
}

bool time_period(const Time *time, Reading reading, int64_t now_us, Period *period) {
    const TimeFields *fields = &time->fields;
    bool is_local = reading == READING_LOCAL || reading == READING_SWAPPED_LOCAL;
    bool swaps = reading == READING_SWAPPED || reading == READING_SWAPPED_LOCAL;
    if (!time->notation || (is_local && fields->has_zone) ||
        (swaps && !(fields->may_swap && is_date(fields->year, fields->day, fields->month))))
        return false;
    if (time->notation >= NOTATION_SECONDS) {
        *period = (Period){fields->epoch_us, fields->epoch_us + time->resolution_us};
        return !is_local;
    }
    if (time->notation == NOTATION_RELATIVE && !fields->has_hour) {
        int64_t middle_us = now_us - fields->distance_us;
        *period = (Period){middle_us - fields->margin_us, middle_us + fields->margin_us};
        return !is_local;
    }
    swaps |= fields->may_swap && !is_date(fields->year, fields->month, fields->day);
    int month = swaps ? fields->day : fields->month;
    int day = swaps ? fields->month : fields->day;
    g_autoptr(GTimeZone) zone = is_local ? g_time_zone_new_local() : NULL;
    int now = zone ? g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, now_us / SECOND_US) : 0;
    int64_t offset_us = (zone ? g_time_zone_get_offset(zone, now) : fields->offset_s) * SECOND_US;
    int64_t from_us = wall_start_us(time, month, day, now_us + offset_us);
    int64_t to_us = day || fields->has_hour ? from_us + time->resolution_us
                                            : wall_day_us(fields->year, month ? month + 1 : 13, 1);
    if (zone)
        *period =
            (Period){from_wall_us(zone, now, from_us), from_wall_us(zone, now, to_us - 1) + 1};
    else
        *period = (Period){from_us - offset_us, to_us - offset_us};
    return true;
}
