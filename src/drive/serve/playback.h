// Sends a step's answer: at once, or message by message as the client takes its turns.
#pragma once

#include "drive/serve/answer.h"
#include "drive/serve/choice.h"
#include "drive/serve/link.h"
#include "drive/serve/server.h"
#include "drive/serve/server_heartbeat.h"

// The owner sets the first group, and zeroes the rest.
typedef struct {
    MockServer *server;
    ClientLink link;
    Transaction *live; // whose messages grow as they come, and whose arena it may use
    Answering answering;
    const GArray *choices; // the steps that the request's head fits
    GArray *call_ids;
    bool takes_turns;

    Message head; // once it is sent
    bool has_sent_head;
    bool has_sent_close;
    bool is_over;
    size_t next;     // of the step's messages
    size_t resume;   // where it goes on after answering a repeated one
    size_t heard;    // of the live ones
    uint32_t passed; // the last step that began before the latest message
    // The latest thing that happened: when in the recording, and when now by the monotonic clock.
    int64_t recorded_us;
    int64_t live_us;
    ServerHeartbeat heartbeat;
    ServedStep *heartbeat_step; // that it is of
    int64_t heartbeat_us;       // when the next is due
    bool has_sent_heartbeat;
} Playback;

typedef struct {
    int64_t until_us; // by the monotonic clock; 0 for no limit
    bool for_write;   // any that a client makes may end it
} PlaybackWait;

// Goes as far as it can. Unless it `is_over`, call it again after the wait, or when more has come.
PlaybackWait playback_run(Playback *playback);
