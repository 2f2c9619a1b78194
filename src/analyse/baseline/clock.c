#include "analyse/baseline/clock.h"

#define SECOND G_TIME_SPAN_SECOND
#define MINUTE G_TIME_SPAN_MINUTE
#define HOUR G_TIME_SPAN_HOUR
#define DAY G_TIME_SPAN_DAY
#define FOR_EVER (1000 * 365 * DAY)

enum {
    SLACK_US = 50 * 1000,
    LOOSE_S = 2,            // for a cached clock, or work that goes on after the answer
    LONGEST_STRETCH_S = 10, // among few samples, which have no slow run to cut them
    MOST_STRETCHES = 2048,  // that are searched
    OLDEST_DAYS = 400,      // that one sample can show to be a clock's
    SHORTEST_MONTH_DAYS = 28
};

static Period step_time(const Run *run, size_t position) {
    return run->results[position].time;
}

Timeline *timeline_new(const Samples *samples, int64_t tolerance_s) {
    const Run *first = samples->runs[0];
    size_t *starts = g_new0(size_t, first->count + 1);
    for (size_t step = 1; step <= first->count; step++) {
        bool parts = step == 1 || (samples_are_few(samples) &&
                                   step_time(first, step - 1).from_us -
                                           step_time(first, starts[step - 1] - 1).from_us >
                                       LONGEST_STRETCH_S * SECOND);
        for (size_t s = 0; !parts && s < samples->count; s++)
            parts = step_time(samples->runs[s], step - 1).from_us -
                        step_time(samples->runs[s], step - 2).to_us >=
                    SECOND;
        starts[step] = parts ? step : starts[step - 1];
    }
    return g_memdup2(&(Timeline){samples, starts, tolerance_s}, sizeof(Timeline));
}

void timeline_free(Timeline *timeline) {
    g_free(timeline->stretch_starts);
    g_free(timeline);
}

// `unknown_start_us` is how long before its first step a host began, if the run does not say.
static Period window(const Run *run, size_t first, size_t last, int64_t unknown_start_us) {
    int64_t begun_us = step_time(run, 0).from_us;
    return (Period){first ? step_time(run, first - 1).from_us
                          : run->host.started_us ?: begun_us - unknown_start_us,
                    last ? MAX(step_time(run, last - 1).to_us, run->results[last - 1].busy_until_us) : begun_us};
}

static bool read_period(const Time *time, const Clock *clock, int64_t now_us, Period *period) {
    if (time->notation != clock->notation || (!time_period(time, clock->reading, now_us, period) &&
                                              !time_period(time, READING_UTC, now_us, period)))
        return false;
    period->to_us = MAX(period->to_us, period->from_us + clock->unit_s * SECOND);
    return true;
}

// The times of all samples, in one reading.
typedef struct {
    const Timeline *timeline;
    Observed times;
    const Time *parsed; // for each sample
    Period periods[MOST_SAMPLES];
    size_t step;
    int64_t slack_us;
    int64_t unknown_start_us;
    bool is_alone; // one value, which fits many an offset by chance
} ClockSearch;

// The offsets with which every sample's time lies within those steps.
static Period offsets_within(const ClockSearch *search, size_t first, size_t last) {
    Period offsets = {-FOR_EVER, FOR_EVER};
    FOR_EACH_OBSERVED(text, search->times) {
        size_t s = (size_t)(text - search->times.items);
        Period steps =
            window(search->timeline->samples->runs[s], first, last, search->unknown_start_us);
        Period time = search->periods[s];
        offsets.from_us = MAX(offsets.from_us, time.from_us - steps.to_us - search->slack_us);
        offsets.to_us = MIN(offsets.to_us, time.to_us - steps.from_us + search->slack_us);
    }
    return offsets;
}

static bool period_has(Period period, int64_t us) {
    return period.from_us <= us && us < period.to_us;
}

// The roundest offset, down to whole `finest`. A freely fitted one would be wrong half the time.
static bool snap(Period offsets, int64_t finest, int64_t *offset_s) {
    static const int64_t units[] = {FOR_EVER, DAY, HOUR, MINUTE, SECOND};
    for (size_t i = 0; i < G_N_ELEMENTS(units) && units[i] >= finest; i++) {
        int64_t unit = units[i];
        int64_t nearest = offsets.from_us > 0  ? (offsets.from_us + unit - 1) / unit * unit
                          : offsets.to_us <= 0 ? (offsets.to_us - unit) / unit * unit
                                               : 0;
        if (unit == SECOND)
            nearest = (offsets.from_us + offsets.to_us) / 2 / unit * unit;
        if (period_has(offsets, nearest) && (i || !nearest)) {
            *offset_s = nearest / SECOND;
            return true;
        }
    }
    return false;
}

// Finds the latest stretch that fits with an offset of whole `finest`, and keeps each before it
// that fits as well.
static bool search_stretches(const ClockSearch *search, int64_t finest, Clock *clock) {
    const size_t *starts = search->timeline->stretch_starts;
    bool found = false;
    for (size_t last = search->step, tried = 0; tried < MOST_STRETCHES; tried++) {
        Period offsets = offsets_within(search, starts[last], last);
        if (found && !period_has(offsets, clock->offset_s * SECOND))
            break;
        if (!found && snap(offsets, tried && search->is_alone ? MAX(finest, HOUR) : finest,
                           &clock->offset_s)) {
            found = true;
            clock->last_step = (int64_t)last;
        }
        clock->first_step = (int64_t)starts[last];
        if (!last || (found && tried + 1 == MOST_STRETCHES))
            break;
        last = starts[last] - 1;
    }
    return found;
}

static bool search_whole_run(const ClockSearch *search, int64_t finest, Clock *clock) {
    clock->first_step = 0;
    clock->last_step = (int64_t)search->step;
    return snap(offsets_within(search, 0, search->step), finest, &clock->offset_s);
}

// An expiry with some jitter keeps its distance, within a margin.
static bool search_distance(ClockSearch *search, Clock *clock) {
    search->slack_us = 0;
    Period apart = offsets_within(search, search->step, search->step);
    int64_t spread_us = apart.from_us - apart.to_us;
    int64_t middle_us = apart.to_us + spread_us / 2;
    clock->first_step = clock->last_step = (int64_t)search->step;
    clock->offset_s = middle_us / MINUTE * (MINUTE / SECOND);
    clock->slack_s = MAX(ABS(middle_us) / 10, 3 * spread_us) / SECOND + MINUTE / SECOND;
    FOR_EACH_OBSERVED(text, search->times) {
        if (observed_times(search->times, *text) > 1)
            return false;
    }
    // An id that grows with the time, as a Snowflake does, reads as a count of years ahead.
    bool may_be_id = notation_is_number(clock->notation) && middle_us > 366 * (int64_t)DAY;
    return !search->is_alone && spread_us <= ABS(middle_us) / 10 && middle_us > 0 && !may_be_id;
}

static bool search_clock(ClockSearch *search, bool is_coarse, Clock *clock) {
    const int64_t slacks[] = {0, LOOSE_S, search->timeline->tolerance_s / 2};
    for (size_t i = 0; i < G_N_ELEMENTS(slacks) && (!i || slacks[i]); i++) {
        clock->slack_s = slacks[i];
        search->slack_us = slacks[i] * SECOND + SLACK_US;
        if (is_coarse ? search_whole_run(search, MINUTE, clock)
                      : search_stretches(search, FOR_EVER, clock) ||
                            search_stretches(search, MINUTE, clock) ||
                            (i && search_stretches(search, SECOND, clock)) ||
                            (i && search_whole_run(search, FOR_EVER, clock)))
            return true;
    }
    return !is_coarse && search_distance(search, clock);
}

static int64_t add_months(int64_t us, int64_t months) {
    g_autoptr(GDateTime) from = g_date_time_new_from_unix_utc(us / SECOND);
    g_autoptr(GDateTime) to = from ? g_date_time_add_months(from, (int)months) : NULL;
    return to ? g_date_time_difference(to, from) : 0;
}

// A year is 365 days now, and may be 366 when the baseline is used.
static int64_t whole_months(int64_t offset_s, int64_t now_us) {
    int64_t days = offset_s / (DAY / SECOND);
    int64_t months = (days * 24 + (days < 0 ? -365 : 365)) / 730;
    bool fits = ABS(days) >= SHORTEST_MONTH_DAYS && add_months(now_us, months) == offset_s * SECOND;
    return fits ? months : 0;
}

// The day, hour or minute that a finer time is a whole number of; else 0.
static int64_t round_unit_s(const Time *time) {
    Period period;
    if (!time->notation || time->resolution_us > SECOND ||
        !time_period(time, READING_UTC, 0, &period))
        return 0;
    return (period.from_us % DAY == 0      ? DAY
            : period.from_us % HOUR == 0   ? HOUR
            : period.from_us % MINUTE == 0 ? MINUTE
                                           : 0) /
           SECOND;
}

static bool is_coarse(const Time *time, const Clock *clock) {
    return clock->unit_s || clock->notation == NOTATION_RELATIVE || time->resolution_us > SECOND;
}

// Of the readings that fit, the one with the least offset: a local time is no clock that is late.
static bool infer(Clock *best, ClockSearch search, const Time *first, int64_t unit_s) {
    const Samples *samples = search.timeline->samples;

    size_t known_starts = 0;
    FOR_EACH_OBSERVED(text, search.times) {
        known_starts += samples->runs[text - search.times.items]->host.started_us != 0;
        unit_s = MIN(unit_s, round_unit_s(&search.parsed[text - search.times.items]));
    }
    search.unknown_start_us = known_starts > 1 ? FOR_EVER : 0;
    int64_t now_us = step_time(samples->runs[0], search.step - 1).to_us;
    bool found = false;
    for (Reading reading = 0; reading < READINGS; reading++) {
        Clock clock = {first->notation, reading, .unit_s = unit_s};
        bool fits = time_period(first, reading, now_us, &(Period){0});
        FOR_EACH_OBSERVED(text, search.times) {
            size_t s = (size_t)(text - search.times.items);
            fits = fits && read_period(&search.parsed[s], &clock,
                                       step_time(samples->runs[s], search.step - 1).to_us,
                                       &search.periods[s]);
        }
        if (!fits || !search_clock(&search, is_coarse(first, &clock), &clock) ||
            (found && ABS(clock.offset_s) >= ABS(best->offset_s)))
            continue;
        clock.months = whole_months(clock.offset_s, now_us);
        *best = clock;
        found = true;
    }
    return found;
}

bool clock_infer(Clock *clock, const Timeline *timeline, Observed times, size_t position) {
    Time first = time_of(observed_first(times));
    if (!first.notation)
        return false;
    Time parsed[MOST_SAMPLES] = {0};
    FOR_EACH_OBSERVED(text, times) {
        parsed[text - times.items] = time_of(*text);
    }
    // Any number of ten digits is a time of some sort, and any of four a year.
    return infer(clock, (ClockSearch){timeline, times, parsed, .step = position + 1}, &first,
                 FOR_EVER) &&
           !(first.notation == NOTATION_YEAR && clock->offset_s);
}

bool clock_holds(const Clock *clock, const Time *written, const Run *run, size_t position,
                 int64_t slack_s, int64_t *late_s) {
    Period time;
    int64_t now_us = step_time(run, position).to_us;
    if (!read_period(written, clock, now_us, &time))
        return false;
    size_t last = MIN((size_t)clock->last_step, position + 1);
    Period steps = window(run, MIN((size_t)clock->first_step, last), last, 0);
    int64_t slack_us = MAX(slack_s, clock->slack_s) * SECOND + SLACK_US;
    Period offsets = {time.from_us - steps.to_us - slack_us, time.to_us - steps.from_us + slack_us};
    if (late_s)
        *late_s = (time.from_us - steps.from_us) / SECOND - clock->offset_s;
    return period_has(offsets, clock->offset_s * SECOND) ||
           (clock->months && period_has(offsets, add_months(now_us, clock->months)));
}

// One sample fits any offset. A clock's is near, or else round.
static bool is_plausible(const Clock *clock) {
    int64_t offset_us = clock->offset_s * SECOND;
    return clock->notation == NOTATION_YEAR
               ? !offset_us
               : ABS(offset_us) <= DAY || (offset_us % HOUR == 0 && offset_us > -OLDEST_DAYS * DAY);
}

// "2 days ago" in the samples and "a year ago" now may be one stored moment.
static bool is_same_moment(const Time *expected, int64_t then_us, const Time *actual,
                           int64_t now_us) {
    Clock relative = {.notation = NOTATION_RELATIVE};
    Period before;
    Period after;
    return read_period(expected, &relative, then_us, &before) &&
           read_period(actual, &relative, now_us, &after) && before.from_us < after.to_us &&
           after.from_us < before.to_us;
}

bool clock_explains(const Timeline *timeline, bool coarse_only, Span expected_text,
                    Span actual_text, const Run *run, size_t position) {
    const Samples *samples = timeline->samples;
    Time expected = time_of(expected_text);
    if (!expected.notation)
        return false;
    Time actual = time_of(actual_text);
    Period then = step_time(samples->runs[0], position);
    if (is_same_moment(&expected, then.to_us, &actual, step_time(run, position).to_us))
        return true;
    // If the recording gave the same text on another day, no clock fits both.
    Span times[MOST_SAMPLES] = {expected_text};
    Time parsed[MOST_SAMPLES];
    times[samples->recorded] = expected_text;
    parsed[0] = parsed[samples->recorded] = expected;
    ClockSearch search = {
        timeline, {times, samples->count}, parsed, .step = position + 1, .is_alone = true};
    Clock clock;
    if (!infer(&clock, search, &expected, round_unit_s(&actual)) ||
        (coarse_only && !is_coarse(&expected, &clock)))
        return false;
    if (is_plausible(&clock) &&
        clock_holds(&clock, &actual, run, position, timeline->tolerance_s, NULL))
        return true;
    // In a long recording, "an hour ago" may fall on an earlier step by chance.
    Period time;
    read_period(&expected, &clock, then.to_us, &time);
    clock.first_step = clock.last_step = (int64_t)position + 1;
    return !coarse_only && clock.notation != NOTATION_YEAR &&
           snap((Period){time.from_us - then.to_us - LOOSE_S * SECOND,
                         time.to_us - then.from_us + LOOSE_S * SECOND},
                SECOND, &clock.offset_s) &&
           is_plausible(&clock) &&
           clock_holds(&clock, &actual, run, position, timeline->tolerance_s, NULL);
}

bool clock_is_near(Span text, const Run *run, size_t position) {
    Time time = time_of(text);
    Clock clock = {time.notation, .first_step = (int64_t)position + 1,
                   .last_step = (int64_t)position + 1};
    return clock.notation && clock.notation != NOTATION_YEAR &&
           clock_holds(&clock, &time, run, position, DAY / SECOND, NULL);
}
