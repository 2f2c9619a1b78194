// A run in which the old server failed to give what later requests need, as when it refuses the
// login because it is still starting. From there on its answers show only that failure.
#pragma once

#include "model/flow/recording.h"

// The position of the first such step; else the run's count.
size_t run_failure_position(const Recording *recording, const Run *run);
