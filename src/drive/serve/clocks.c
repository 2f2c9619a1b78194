#include "drive/serve/clocks.h"

#include "drive/player/client_time.h"

#define NEAR_US (3 * SECOND_US)
#define FURTHEST_US (400 * DAY_US)
#define LEEWAY_US (5 * MINUTE_US)

static ClockKind kind_of_period(Period time, int64_t resolution_us, MessageTime message_time) {
    // A server may read its coarse clock only now and then.
    int64_t lag_us = resolution_us >= SECOND_US ? SECOND_US / 10 : 0;
    if (time.from_us <= message_time.own.to_us && time.to_us + lag_us > message_time.own.from_us)
        return resolution_us <= DAY_US ? CLOCK_NOW : CLOCK_NONE;
    if (resolution_us > SECOND_US)
        return CLOCK_NONE;
    if (time.from_us < message_time.own.to_us && time.to_us > message_time.capture_us - NEAR_US)
        return CLOCK_EARLIER;
    // What a person types is on the minute.
    bool is_expiry = time.from_us > message_time.own.to_us && time.from_us % MINUTE_US &&
                     time.from_us - message_time.own.to_us < FURTHEST_US;
    return is_expiry || time_is_round_distance(time, message_time.own.from_us) ? CLOCK_OFFSET
                                                                               : CLOCK_NONE;
}

ClockKind clock_kind(Span text, MessageTime message_time) {
    Time time = time_of(text);
    if (!time.notation || time.notation == NOTATION_YEAR)
        return CLOCK_NONE;
    ClockKind kind = CLOCK_NONE;
    for (Reading reading = READING_UTC; !kind && reading <= READING_LOCAL; reading++) {
        Period period;
        if (time_period(&time, reading, message_time.own.from_us, &period))
            kind = kind_of_period(period, time.resolution_us, message_time);
    }
    return kind;
}

bool clock_agrees(Span recorded, MessageTime message_time, Span live, int64_t now_us) {
    Time times[] = {time_of(recorded), time_of(live)};
    if (!times[0].notation || times[0].notation != times[1].notation)
        return false;
    ClockKind kind = clock_kind(recorded, message_time);
    // A client's test may well run on a clock of its own.
    if (kind == CLOCK_EARLIER || (kind == CLOCK_NOW && times[0].resolution_us <= SECOND_US))
        return true;
    Period then;
    Period now;
    if (!time_period(&times[0], READING_UTC, message_time.own.from_us, &then) ||
        !time_period(&times[1], READING_UTC, now_us, &now))
        return false;
    int64_t moved_us = now.from_us - then.from_us;
    // "A week from today" cannot be told from a fixed date by itself, but it has kept its distance.
    if (times[0].resolution_us > SECOND_US)
        return moved_us == clock_shift(times[0].resolution_us, message_time.own.from_us, now_us);
    return kind && ABS(moved_us - (now_us - message_time.own.from_us)) <= LEEWAY_US;
}
