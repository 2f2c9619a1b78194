// The recording's pauses that `check` keeps, since a server may count on time having passed.
#pragma once

#include <glib.h>
#include <stdint.h>

enum {
    SHORTEST_PAUSE_US = 1000 * 1000,
    PAUSE_MARGIN_US = 100 * 1000,
    LONGEST_PAUSE_US = 5000 * 1000
};

static inline int64_t pause_kept_us(int64_t recorded_us) {
    return recorded_us < SHORTEST_PAUSE_US ? 0
                                           : MIN(recorded_us + PAUSE_MARGIN_US, LONGEST_PAUSE_US);
}
