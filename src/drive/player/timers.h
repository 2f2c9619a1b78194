// Moves every timer that is running on a loop.
#pragma once

#include <uv.h>

void timers_postpone(uv_loop_t *loop, uint64_t ms);

// To a millisecond from now.
void timers_expire(uv_loop_t *loop);
