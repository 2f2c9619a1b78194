// A long poll, a stream or a WebSocket is played beside the other traffic, so that it holds up
// nobody but the client that waited for it.
#pragma once

#include "drive/shadow/feed.h"

bool arrival_goes_aside(const Arrival *arrival);

// What waits for one such transaction. Zeroed, it is ready for followers_begin.
typedef struct {
    GQueue arrivals;
    size_t bytes;
    GHashTable *words;       // hashes of those that the answers gave
    GHashTable *connections; // that they came on
    uint64_t after_event;
} Followers;

void followers_begin(Followers *followers, const Arrival *leader);

// Takes over the arrival if it came on one of those connections, or sends back one of those words.
bool followers_take(Followers *followers, Arrival *arrival);

// Puts them among `ready`, by their indexes, and frees the rest.
void followers_release(Followers *followers, GQueue *ready);
