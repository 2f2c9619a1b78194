// A time that the client read from its own clock is read again.
#pragma once

#include "model/flow/recording.h"
#include "model/flow/seen_answers.h"
#include "model/flow/uses.h"

// Whether a request holds a signature, which a new time would spoil.
bool request_is_signed(const Transaction *transaction);

// The time of a machine's clock that `text`, which is not empty, begins with; empty if there is
// none.
Span leading_time(Span text);

// Visits each text in a field of a request that may be such a time.
void times_of_field(const Transaction *transaction, const Field *field, UseVisitor visit,
                    void *context);

// Whether no field of the request has one. A client sends the same headers again and again, so
// `timeless` remembers those that had none.
bool request_lacks_times(const Transaction *transaction, SeenHashes *timeless);

// Whether it is whole minutes or hours from that moment, as an expiry is.
bool time_is_round_distance(Period time, int64_t sent_us);

// `text` is all of a time in the request at `position`, or in one of its messages, that was
// recorded at `sent_us`. Appends it as the client would write it in `run`, at `now_us`. False
// unless it was "now", an earlier step's time, or a round distance from now.
bool client_time_append(GString *out, Span text, const Recording *recording, const Run *run,
                        size_t position, int64_t sent_us, int64_t now_us);
