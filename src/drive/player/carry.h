// Puts a host's own values, the user's secrets and the time into a recorded request.
#pragma once

#include "drive/player/jar.h"
#include "model/flow/recording.h"

// What the requests of one run share. It borrows everything.
typedef struct {
    const Recording *recording;
    Run *run;
    Bindings *bindings;
    Jar *jar;
    GArray *substitutions; // of Substitution, whose text goes into `arena`; may be NULL
    Arena *arena;
    bool sends_own_address; // in Host and Origin too
    bool can_sign;          // so a signed request's time may change
} Carrier;

// A transaction_borrow with the edits made, or NULL if there are none. An earlier answer that
// failed to give a value is noted in the run.
Transaction *carry_into_request(const Carrier *carrier, size_t position,
                                const Transaction *recorded, int64_t now_us, bool lacks_times);

// The same for one of the client's messages, which is sent now. Gives its body, which lives in
// `arena` or in `recorded`.
Span carry_into_message(const Carrier *carrier, size_t position, const Transaction *recorded,
                        size_t message, Arena *arena);
