// Many variations on one start of the old server. The recording is played in its order, and each
// variation is asked just before its step, where that has all it needs. The step itself then shows
// whether the variations have left the server fit to answer.
#pragma once

#include "drive/explore/sequence.h"

typedef struct {
    int64_t end_us;   // on the monotonic clock, by when the batch should be judged too; or 0
    int64_t least_us; // that it may take all the same, once the host is up
    unsigned plays;   // how often it will be played, this time included
    SequenceOptions sequence;
} BatchOptions;

// Of those variations that are not done, the next to ask together. By the recorded times, they take
// the old server about `allowed_us` at most, beyond one of each step. The caller frees the array.
GPtrArray *batch_choose(const GPtrArray *variations, bool is_first, int64_t allowed_us);

// Asks variations of one survey. Each that got a telling answer is then done.
Sequence *batch_record(SharedCheck *shared, const GPtrArray *variations, BatchOptions options,
                       GError **error);
