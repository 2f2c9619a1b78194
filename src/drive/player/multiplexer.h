// Requests side by side on one HTTP/2 connection to a host. None goes out before the host's
// SETTINGS have come, so a host that refuses the opening has acted on nothing.
#pragma once

#include "drive/player/channel.h"

typedef struct Multiplexer Multiplexer;

// It connects once there is something to send. What it cannot play goes to `handover`.
Multiplexer *multiplexer_new(Channels *all, Handover handover);

// For a wire on which `pending` has been upgraded to stream 1. It takes over both.
Multiplexer *multiplexer_adopt(Channels *all, Handover handover, Wire *wire,
                               PendingRequest *pending);

// False once its connection is over, or has as many streams as the host allows.
bool multiplexer_has_room(const Multiplexer *multiplexer);

// As for a channel.
void multiplexer_add(Multiplexer *multiplexer, PendingRequest *pending);
void multiplexer_flush(Multiplexer *multiplexer);
bool multiplexer_is_clear(const Multiplexer *multiplexer);
void multiplexer_release(Multiplexer *multiplexer);
