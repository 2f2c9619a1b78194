// What a server said in a conversation: each message that was recorded, then those that were not,
// and their order. Private to compare/.
#pragma once

#include "analyse/compare/comparison.h"

void compare_messages(Comparison *comparison, Outcome *outcome, const Transaction *recorded);

// Reports the recorded messages that no run of the old server has given. `expected` is the
// recording.
void find_lost_messages(Comparison *comparison);
