// Carries values between the recording and --upstream, so that each takes what the other gave.
#pragma once

#include "drive/serve/clients.h"

// The upstream has answered a request that matches `step`. From now on the recording speaks to that
// client in the upstream's values. `answer` is decompressed.
void crossing_learn(const Served *served, Clients *clients, ServedClient *client,
                    const ServedStep *step, const Transaction *answer);

// The recording has given the client a credential that the upstream has never seen. The upstream is
// sent its own latest of that name in its place, or else the recorded one if that is known.
void crossing_note_fresh(ServedClient *client, const RecordedSecret *secret, Span fresh);
