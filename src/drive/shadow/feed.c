#include "drive/shadow/feed.h"

#include "core/base/terminal.h"
#include "decode/values/coding.h"
#include "drive/player/script.h"
#include "sanitise/source/reconstruct.h"
#include "wire/capture/reader.h"

#include <sys/stat.h>

enum {
    GATHER_US = 250 * 1000,            // so that they come in groups
    YOUNG_STREAM_US = 3 * 1000 * 1000, // for which what follows one is held, in case it ends
    WRITING_US = 100 * 1000,           // more than the recorder keeps bytes to itself
    MOST_HELD_BYTES = 16 << 20,        // which cuts the hold short
};

struct Feed {
    const Rules *rules;
    CaptureSearch search;
    void *context;
    char *path;
    Reconstruction *capture; // NULL until it is there
    GQueue held;             // by their starts
    size_t held_bytes;
    int64_t clock_us;  // the capture's, at the latest end
    int64_t read_us;   // when that was read, on the monotonic clock
    int64_t stream_us; // when the oldest young stream began,
    int64_t looked_us; // as of this time
    int64_t opened_us; // on the wall clock, if the recording was over by then; else 0
    uint64_t count;
    uint64_t latest_event;     // at which one that has been given began
    uint64_t latest_write;     // likewise
    uint64_t writes_end;       // the event by which all of those writes had been answered
    int64_t draining_since_us; // 0 until feed_drain
    bool has_ended;
};

void arrival_free(void *arrival) {
    transaction_free(((Arrival *)arrival)->transaction);
    g_free(arrival);
}

Feed *feed_new(const Rules *rules, CaptureSearch search, void *context) {
    Feed *feed = g_new(Feed, 1);
    *feed = (Feed){rules, search, .context = context, .stream_us = INT64_MAX};
    return feed;
}

void feed_free(Feed *feed) {
    g_queue_clear_full(&feed->held, arrival_free);
    reconstruct_free(feed->capture);
    g_free(feed->path);
    g_free(feed);
}

// A recorder makes the file before it writes the header.
static bool try_to_open(Feed *feed, GError **error) {
    g_autofree char *path = feed->search(feed->context);
    struct stat status;
    if (!path || (stat(path, &status) == 0 && S_ISREG(status.st_mode) && !status.st_size))
        return true;
    if (!(feed->capture = reconstruct_open(path, RECONSTRUCT_LIVE_MESSAGES, error)))
        return false;
    feed->path = g_steal_pointer(&path);
    feed->opened_us = feed_is_recorded(feed) ? 0 : g_get_real_time();
    terminal_say("Shadowing %s%s", feed->path,
                 feed->opened_us ? ", which has ended; to wait for a new recording, give its name"
                                 : "");
    return true;
}

static uint64_t first_event(const Arrival *arrival) {
    const Message *first = arrival->transaction->request ?: arrival->transaction->response;
    return first ? first->first_event : 0;
}

static Arrival *arrival_new(Transaction *transaction) {
    Moment end = {transaction->t_us + MAX(transaction->elapsed_us, 0),
                  transaction->response ? transaction->response->last_event : 0};
    size_t count = transaction->message_count;
    const StreamMessage *last = count ? &transaction->messages[count - 1] : NULL;
    Moment later[] = {transaction->closed_at, last ? (Moment){last->t_us, last->event} : end};
    for (size_t i = 0; i < G_N_ELEMENTS(later); i++)
        end = (Moment){MAX(end.t_us, later[i].t_us), MAX(end.event, later[i].event)};
    Arrival *arrival = g_new(Arrival, 1);
    *arrival =
        (Arrival){transaction, .took_us = end.t_us - transaction->t_us, .last_event = end.event};
    return arrival;
}

static int64_t end_us(const Arrival *arrival) {
    return arrival->transaction->t_us + arrival->took_us;
}

static void hold(Feed *feed, Transaction *transaction) {
    transaction_decompress(transaction, feed->rules->max_decompressed);
    Arrival *arrival = arrival_new(transaction);
    arrival->known_us =
        MAX(transaction_capture_start_us(transaction) + end_us(arrival), feed->opened_us);
    GList *before = feed->held.tail;
    while (before && first_event(before->data) > first_event(arrival))
        before = before->prev;
    g_queue_insert_after(&feed->held, before, arrival);
    feed->held_bytes += transaction->arena.size;
    if (end_us(arrival) >= feed->clock_us) {
        feed->clock_us = end_us(arrival);
        feed->read_us = g_get_monotonic_time();
    }
}

static bool is_due(Feed *feed, int64_t now_us) {
    const Arrival *first = g_queue_peek_head(&feed->held);
    if (feed->held_bytes > MOST_HELD_BYTES)
        return true;
    if (!first || first->transaction->t_us + MAX(first->took_us, HOLD_US) + GATHER_US > now_us)
        return false;
    if (now_us >= feed->looked_us + GATHER_US) {
        feed->stream_us = reconstruct_open_stream_us(feed->capture, now_us - YOUNG_STREAM_US);
        feed->looked_us = now_us;
    }
    return first->transaction->t_us < feed->stream_us;
}

static bool is_crossed(const Feed *feed, const Arrival *arrival) {
    bool found = feed->latest_write > first_event(arrival);
    for (const GList *node = feed->held.head;
         !found && node && first_event(node->data) < arrival->last_event; node = node->next)
        found = transaction_is_write(((const Arrival *)node->data)->transaction);
    return found;
}

static void note_write(Feed *feed, Arrival *write) {
    write->is_racing = feed->writes_end > first_event(write) || is_crossed(feed, write);
    feed->latest_write = MAX(feed->latest_write, first_event(write));
    feed->writes_end = MAX(feed->writes_end, write->last_event);
}

// A conversation brings the requests that were sent during it, so that they keep their turns.
static void give(Feed *feed, GQueue *out, int64_t until_us) {
    for (Arrival *next;
         (next = g_queue_peek_head(&feed->held)) &&
         (next->transaction->t_us <= until_us || feed->held_bytes > MOST_HELD_BYTES / 2);) {
        g_queue_push_tail(out, g_queue_pop_head(&feed->held));
        feed->held_bytes -= next->transaction->arena.size;
        next->index = ++feed->count;
        next->is_overtaken = feed->latest_event > first_event(next);
        next->is_crossed = next->took_us >= HOLD_US && is_crossed(feed, next);
        feed->latest_event = MAX(feed->latest_event, first_event(next));
        if (transaction_is_write(next->transaction))
            note_write(feed, next);
        if (!next->is_overtaken && transaction_is_open_ended(next->transaction))
            until_us = MAX(until_us, end_us(next));
    }
}

bool feed_take(Feed *feed, GQueue *out, GError **error) {
    if (!feed->capture && !feed->has_ended && !try_to_open(feed, error))
        return false;
    int64_t began_us = g_get_monotonic_time();
    bool has_caught_up = !feed->capture || feed->has_ended;
    while (!has_caught_up && !is_due(feed, feed->clock_us)) {
        GError *failure = NULL;
        Transaction *transaction = reconstruct_next(feed->capture, &failure);
        if (transaction)
            hold(feed, transaction);
        if (failure) {
            g_propagate_error(error, failure);
            return false;
        }
        has_caught_up = !transaction;
    }
    feed->has_ended |=
        has_caught_up &&
        ((feed->capture && reconstruct_ended(feed->capture)) ||
         (feed->draining_since_us && began_us > feed->draining_since_us + WRITING_US));
    int64_t now_us = feed->clock_us + (has_caught_up ? MAX(began_us - feed->read_us, 0) : 0);
    if (feed->has_ended)
        give(feed, out, INT64_MAX);
    else if (is_due(feed, now_us))
        give(feed, out, MIN(now_us - HOLD_US, feed->stream_us));
    return true;
}

void feed_drain(Feed *feed) {
    feed->draining_since_us = feed->draining_since_us ?: g_get_monotonic_time();
}

bool feed_has_ended(const Feed *feed) {
    return feed->has_ended;
}

size_t feed_held(const Feed *feed) {
    return feed->held.length;
}

bool feed_is_recorded(const Feed *feed) {
    g_autoptr(CaptureReader) reader = feed->path ? capture_reader_open(feed->path, NULL) : NULL;
    return reader && capture_reader_health(reader).growing;
}

bool feed_report(const Feed *feed) {
    return feed->capture && reconstruct_ended(feed->capture) && reconstruct_report(feed->capture);
}
