// One host of a shadow: its process, what has been learnt of it, and its captures.
#pragma once

#include "drive/check/replay.h"

typedef struct {
    CheckSession *session;
    Host *host; // NULL for a bare address
    Address *address;
    const char *name;
    HostMemory memory;
    uint64_t rotate;        // the size at which a capture is full
    PlayedCapture *capture; // the present one; NULL until there is something to write
    bool is_down;
    // Where the latest traffic was recorded, to which it must never move. NULL before any.
    Span *recorder;
    Span *recorded_server;
} ShadowTarget;

// Starts it, if it is a named host.
bool target_open(ShadowTarget *target, CheckSession *session, ReplayTarget given, uint64_t rotate,
                 GError **error);
void target_close(ShadowTarget *target);

// `recorded` is a transaction's `listen` or `upstream`.
bool address_is_at(const Address *address, Span recorded);

void target_note_recorded(ShadowTarget *target, const Transaction *recorded);

// For a host that is down, since it may come back at another address.
void target_look_up_again(ShadowTarget *target);

// The capture to play into. One that is full ends once all that have borrowed it have returned it,
// and the oldest in the folder are then deleted.
PlayedCapture *target_borrow_capture(ShadowTarget *target, GError **error);
void target_return_capture(PlayedCapture *capture);

// Forgets the values that are least likely to be sent again, once there are many.
void target_trim(ShadowTarget *target, const Redactor *redactor, size_t most);
