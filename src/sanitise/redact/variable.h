// The environment variable that gives a redacted secret back.
#pragma once

#include "core/base/arena.h"

#define SECRET_VARIABLE_PREFIX "OFCAP_SECRET_"

// What follows the prefix, in `arena`: X-UT-SID gives X_UT_SID.
Span secret_variable_suffix(Arena *arena, Span name);

// That suffix for one recording alone, in `arena`: login and PASSWORD give LOGIN__PASSWORD. With an
// absent `recording`, it is `suffix` itself.
Span secret_variable_within(Arena *arena, Span recording, Span suffix);
