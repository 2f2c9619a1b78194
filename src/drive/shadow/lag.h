// Tells the user how far a shadow is behind the traffic.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Zeroed, it is ready.
typedef struct {
    uint64_t played; // transactions
    int64_t latest_us;
    int64_t most_us;
    int64_t status_due_us;
    int64_t said_us;
    uint64_t said_played;
} Lag;

// `ended_us` is when the oldest transaction in hand ended, on the wall clock.
void lag_note(Lag *lag, int64_t ended_us);

// Call freely. A terminal gets a live line, and a log one now and then. `is_idle`: nothing waits.
void lag_tell(Lag *lag, bool is_idle);
