// How long a run waits before each step. The runs of the old server differ in pace, since the
// rewrite's will differ too. Each function gives an array of microseconds, for g_free.
#pragma once

#include "drive/player/turns.h"

// The recorded pauses, and in some of the old server's runs, counted from 0, more.
int64_t *pace_of_run(const Recording *recording, size_t number);

// Quick runs share their minute with the recording, so whatever is computed from a time of day
// looks constant. If the recording shows one, this is how long it is until that minute is over;
// else 0.
int64_t pace_until_another_minute(const Recording *recording, int64_t now_us);

// For the old server, which took `old`, to keep the pace that the rewrite did in `run`.
int64_t *pace_like(const Recording *recording, const Run *run, const Run *old);

// The same two for the clients' messages.
MessagePace message_pace_of_run(size_t number);
MessagePace message_pace_like(const Recording *recording, const Run *run, const Run *old);
