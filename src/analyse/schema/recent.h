// The latest transactions, to say what came between two answers. Writes are kept apart from reads,
// so that no number of reads can crowd out the write that changed an answer.
#pragma once

#include "analyse/schema/model.h"

enum {
    RECENT_KEPT = 1000 // of each sort
};

// Where a transaction stands among the others.
typedef struct {
    const Endpoint *endpoint;
    uint64_t position; // from 1; it counts transactions, even where their indexes skip
    uint64_t index;
    uint64_t capture; // its hash
    // The events between which the server may have acted on it.
    uint64_t first_event;
    uint64_t last_event;
    bool writes;
} RecentCall;

typedef struct {
    RecentCall calls[RECENT_KEPT];
    uint64_t count; // of all that were added
} RecentRing;

// Zeroed, it is ready to use.
typedef struct {
    RecentRing writes;
    RecentRing reads;
} Recent;

// The transaction has a request.
RecentCall recent_call_of(const Transaction *transaction, const Endpoint *endpoint,
                          uint64_t position, uint64_t index);

void recent_add(Recent *recent, RecentCall call);

// Sets the example's members about what came between. `later` has not been added yet.
void recent_list_between(const Recent *recent, Arena *arena, const RecentCall *earlier,
                         const RecentCall *later, ChangeExample *example);
