// Plays each suspect by itself on fresh hosts, and shrinks those that show again.
#pragma once

#include "drive/explore/suspects.h"

// Goes on until each is settled or the deadline has passed: the first of each cause first, and the
// worst of those. Call it without the lock.
bool suspects_confirm(SharedCheck *shared, Suspects *suspects, size_t jobs, GError **error);

// Whether more time would have been spent on it before anything was said of it.
bool suspect_is_open(const Suspect *suspect);
