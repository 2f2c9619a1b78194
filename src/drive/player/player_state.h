// The inside of a Player; private to player.c and step_ending.c.
#pragma once

#include "drive/player/binder.h"
#include "drive/player/carry.h"
#include "drive/player/open_answers.h"
#include "drive/player/played_connection.h"
#include "drive/player/playing.h"
#include "drive/player/schedule.h"
#include "drive/player/spare_time.h"

typedef enum {
    PROGRESS_NONE,
    PROGRESS_BEGUN,
    PROGRESS_ENDED
} Progress;

typedef struct Player {
    const PlayOptions *options;
    Playing *playing;
    Schedule *schedule;
    uv_loop_t loop;
    HostMemory *memory;
    HostMemory own_memory;
    Channels all;
    Run *run;
    Carrier carrier;
    Binder binder;
    BoundBodies bound_bodies;
    OpenAnswers open_answers;
    StepLoader loader;
    SpareTime spare;
    PlayedCapture capture;
    PlayedConnection *connections;
    PlayedConnection *latest; // of the last request, until that has gone out
    bool latest_is_done;
    uint8_t *progress; // of each step
    size_t next;       // step
    size_t passed;     // milestones
    guint moved;
    Turns turns;
    uv_timer_t timer;
    bool awaits_start;
    int64_t pause_end_us;  // before the next step; 0 until its pause has begun
    uint64_t silent_since; // the index of the first of the latest steps that got no answer
    unsigned timeouts;
    bool was_answered;   // at all
    bool was_understood; // it gave something other than 400
    int64_t last_timeout_us;
    int64_t next_status_us;
    // Each of these ends the run.
    GError *error;
    int refusal;
    bool is_stopped;
} Player;

static inline int64_t now_us(const Player *player) {
    return wires_now_us(&player->all.wires);
}

static inline bool has_done_all(const Player *player) {
    return player->next == player->run->count && player->moved == player->schedule->moves->len;
}
