// A growing capture's transactions, put back in the order in which they began. They are read as
// they end, so each is held for a moment, in case an earlier one is still under way.
#pragma once

#include "core/message/transaction.h"
#include "model/rules/rules.h"

enum {
    HOLD_US = 1000 * 1000
};

typedef struct {
    Transaction *transaction; // decompressed, and not sanitised
    uint64_t index;
    int64_t took_us;
    int64_t known_us; // on the wall clock: from when it could have been played
    uint64_t last_event;
    bool is_overtaken; // one that began later came before it
    bool is_crossed;   // a write began while it was under way
    bool is_racing;    // it is a write, and was under way together with another
} Arrival;

void arrival_free(void *arrival);

// The capture's path, for g_free; NULL while there is none.
typedef char *(*CaptureSearch)(void *context);

typedef struct Feed Feed;

Feed *feed_new(const Rules *rules, CaptureSearch search, void *context);
void feed_free(Feed *feed);

// Appends the next Arrivals, if any are due. It reads no further ahead than that takes.
bool feed_take(Feed *feed, GQueue *out, GError **error);

// From now on nothing is held, and the feed ends once it has caught up.
void feed_drain(Feed *feed);

bool feed_has_ended(const Feed *feed);
size_t feed_held(const Feed *feed);

// Whether the recorder still runs, however far behind the reading is.
bool feed_is_recorded(const Feed *feed);

// Warns of loss and damage, and returns whether there was any.
bool feed_report(const Feed *feed);
