// The orders in which a capture's transactions can be read.
#pragma once

#include <stdbool.h>

typedef enum {
    RECONSTRUCT_BY_START,  // in the order in which the requests began
    RECONSTRUCT_BY_FINISH, // each as soon as it is whole, which holds nothing back
    // Follows a growing capture. A transaction comes as soon as its response ends, so `keep_alive`
    // and `closed_by` may not be known yet.
    RECONSTRUCT_LIVE,
    RECONSTRUCT_LIVE_MESSAGES // the same, but a WebSocket comes at its end, with its messages
} ReconstructOrder;

static inline bool order_is_live(ReconstructOrder order) {
    return order >= RECONSTRUCT_LIVE;
}
