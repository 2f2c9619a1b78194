// Taking turns in the conversations of one run: how long to wait for a message that was recorded,
// and how long to pause before the client's next.
#pragma once

#include "drive/player/conversation.h"
#include "drive/player/schedule.h"

// How a run differs from the others in its conversations.
typedef struct {
    bool keeps_pauses; // the recording's long ones
    int64_t wait_us;   // before so many of the clients' messages, evenly spread
    size_t wait_count;
    GHashTable *missed;    // what earlier runs of this host waited for in vain; may be NULL
    bool takes_any_answer; // the recorded ones are not expected, so none is waited for long
} MessagePace;

// Zeroed but for the first four, it is ready.
typedef struct {
    ConversationContext context;
    MessagePace pace;
    int64_t timeout_us;
    size_t move_count;
    GHashTable *conversations; // by position
    int64_t waiting_since_us;  // 0 unless it is waiting
    unsigned missed_count;
    size_t moves_made;
} Turns;

void turns_clear(Turns *turns);

// Its request is about to be sent. The turns own it.
Conversation *turns_open(Turns *turns, size_t position);

// How much longer to wait for a milestone of a conversation: 0 once it has been passed or given up,
// and negative for as long as the connection allows.
int64_t turns_wait_us(Turns *turns, const Milestone *milestone);

// How long to pause before it, once its milestones have been passed.
int64_t turns_pause_us(const Turns *turns, const Move *move);

// The same for a request that follows a conversation's last word. `own_us` is its step's pause.
int64_t turns_pause_of_step_us(const Turns *turns, const Timing *timing, int64_t own_us);

void turns_move(Turns *turns, const Move *move);

// Not while a call that the host refused waits to be sent again.
bool turns_can_move(const Turns *turns, const Move *move);
void turns_leave_all(Turns *turns);
