// What a player makes of a step that has ended: its result, the host's values, and whether the host
// hangs or is gone.
#pragma once

#include "drive/player/player_state.h"

// The `ended` of the player's Channels, whose context is the Player.
void step_ended(void *context, PendingRequest *pending, Transaction *transaction, Ending ending,
                int cause);

// 0 unless the step's operation has been hanging.
uint64_t step_shorter_timeout_ms(const Player *player, const Step *step,
                                 const Transaction *recorded);
