// Puts a host's own values, and the user's secrets, into a recorded request.
#pragma once

#include "drive/player/grants.h"
#include "drive/player/supplied.h"

// The bytes to send, in `arena` or the step's. Substitutions are noted in `run`, and so is an
// earlier answer that failed to give a value, at `position`.
Span carry_into_request(Arena *arena, const Step *step, size_t position, const Grants *grants,
                        const Supplied *supplied, Run *run);
