#include "drive/check/pace.h"

#include "drive/player/pause.h"
#include "model/flow/heartbeat.h"

enum {
    SLOW_RUN = 1,
    SLOW_US = 1100 * 1000, // so that no second is shared, with a clock's slack
    HALTING_RUN = 3,       // for what is neither done at once nor after a second
    HALTING_US = 200 * 1000,
    MOST_WAITS = 40,
    MOST_WAITS_IN_POLLING = 4, // Engine.IO gives an upgrade 10 s, and later pings in its answers
    SLOW_MESSAGES = 3,
    HALTING_MESSAGES = 10
};

static int64_t *gaps_of(const Run *run) {
    int64_t *gaps = g_new0(int64_t, run->count);
    int64_t busy_until_us = run->results[0].time.to_us;
    for (size_t i = 1; i < run->count; i++) {
        // Where this step overlaps an earlier one, such as a long poll, it did not wait for that.
        Period last = run->results[i - 1].time;
        Period own = run->results[i].time;
        int64_t since_us = busy_until_us <= own.from_us ? busy_until_us
                           : last.to_us <= own.from_us  ? last.to_us
                                                        : last.from_us;
        gaps[i] = MAX(own.from_us - since_us, 0);
        busy_until_us = MAX(busy_until_us, own.to_us);
    }
    return gaps;
}

static bool is_around_write(const Recording *recording, size_t position) {
    return !position || recording->steps[position].is_write ||
           recording->steps[position - 1].is_write;
}

// Spreads `budget` waits evenly over the steps that are, or are not, around a write. Returns what
// is left of it.
static size_t spread(int64_t *pauses, const Recording *recording, bool around_writes, size_t budget,
                     int64_t wait_us) {
    size_t count = 0;
    for (size_t i = 0; i < recording->count; i++)
        count += is_around_write(recording, i) == around_writes && !pauses[i];
    for (size_t i = 0, seen = 0; i < recording->count; i++) {
        if (is_around_write(recording, i) == around_writes && !pauses[i] &&
            seen++ * budget % count < budget)
            pauses[i] = wait_us;
    }
    return budget - MIN(budget, count);
}

static size_t most_waits(const Recording *recording) {
    for (size_t i = 0; i < recording->count; i++) {
        g_autoptr(Transaction) recorded = run_transaction(recording->answers, i);
        if (request_is_engine_io(recorded->request) && !recording->steps[i].is_conversation)
            return MOST_WAITS_IN_POLLING;
    }
    return MOST_WAITS;
}

int64_t *pace_of_run(const Recording *recording, size_t number) {
    int64_t *pauses = gaps_of(recording->answers);
    for (size_t i = 0; i < recording->count; i++)
        pauses[i] = pause_kept_us(pauses[i]);
    int64_t wait_us = number == SLOW_RUN ? SLOW_US : number == HALTING_RUN ? HALTING_US : 0;
    if (wait_us)
        spread(pauses, recording, false,
               spread(pauses, recording, true, most_waits(recording), wait_us), wait_us);
    return pauses;
}

int64_t *pace_like(const Recording *recording, const Run *run, const Run *old) {
    int64_t *pauses = gaps_of(run);
    for (size_t i = 0; i < recording->count; i++) {
        Period own = run->results[i].time;
        Period theirs = old->results[i].time;
        int64_t slower_us = run->results[i].status && !recording->steps[i].is_left
                                ? (own.to_us - own.from_us) - (theirs.to_us - theirs.from_us)
                                : 0;
        pauses[i] = MIN(pauses[i] + MAX(slower_us, 0), LONGEST_PAUSE_US);
        // A timer takes a millisecond, which is more than a quick host does.
        pauses[i] = pauses[i] < G_TIME_SPAN_MILLISECOND ? 0 : pauses[i];
    }
    return pauses;
}

MessagePace message_pace_of_run(size_t number) {
    return number == SLOW_RUN ? (MessagePace){.wait_us = SLOW_US, .wait_count = SLOW_MESSAGES}
           : number == HALTING_RUN
               ? (MessagePace){.wait_us = HALTING_US, .wait_count = HALTING_MESSAGES}
               : (MessagePace){0};
}

MessagePace message_pace_like(const Recording *recording, const Run *run, const Run *old) {
    int64_t slower_us = 0;
    for (size_t i = 0; i < recording->count; i++) {
        Period own = run->results[i].time;
        Period theirs = old->results[i].time;
        if (recording->steps[i].is_left)
            slower_us = MAX(slower_us, (own.to_us - own.from_us) - (theirs.to_us - theirs.from_us));
    }
    return (MessagePace){.wait_us = MIN(slower_us, LONGEST_PAUSE_US) / HALTING_MESSAGES,
                         .wait_count = HALTING_MESSAGES};
}

// Such as 9:46, and not 09:46:01.
static bool shows_minute(Span text, int64_t time_us) {
    char minute[sizeof ":00"];
    g_snprintf(minute, sizeof minute, ":%02u", (unsigned)(time_us / G_TIME_SPAN_MINUTE % 60));
    for (size_t at; text.len && (at = span_find(text, span_of_string(minute))) != SPAN_NOT_FOUND;
         text = span_from(text, at + strlen(minute))) {
        if (g_ascii_isdigit(span_at(text, at - 1)) && span_at(text, at - 3) != ':' &&
            !byte_in(span_at(text, at + strlen(minute)), ":0123456789"))
            return true;
    }
    return false;
}

int64_t pace_until_another_minute(const Recording *recording, int64_t now_us) {
    for (size_t i = recording->count; i-- > 0;) {
        int64_t time_us = recording->answers->results[i].time.to_us;
        if (time_us / G_TIME_SPAN_MINUTE != now_us / G_TIME_SPAN_MINUTE)
            break;
        g_autoptr(Transaction) recorded = run_transaction(recording->answers, i);
        if (recorded->response && shows_minute(recorded->response->body, time_us))
            return G_TIME_SPAN_MINUTE - now_us % G_TIME_SPAN_MINUTE;
    }
    return 0;
}
