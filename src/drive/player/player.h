// Plays a recording to one host, and connects to nothing else.
#pragma once

#include "drive/player/playing.h"

// Fails if the host cannot be reached at all, or if ofcap itself cannot go on.
Run *player_play(const PlayOptions *options, Playing *playing, GError **error);

// The same in parts, for a caller that plays several at once. `playing` must stay in place.
typedef struct Player Player;

Player *player_start(const PlayOptions *options, Playing *playing, GError **error);

// Call player_go_on once the descriptor is readable or that time has passed, which is negative for
// never. It does not block, and is false once the run is over.
int player_descriptor(const Player *player);
int player_wait_ms(Player *player);
bool player_go_on(Player *player);

// Ends the run now. What has had no answer counts as not sent.
void player_stop(Player *player);

// For a run that is over. It frees the player.
Run *player_finish(Player *player, GError **error);
