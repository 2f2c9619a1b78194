// When each request and each client's message may be sent, and on which connection: the recording's
// layout and causal order.
#pragma once

#include "model/flow/recording.h"

typedef enum {
    MILESTONE_ENDED,  // a response
    MILESTONE_BEGUN,  // a streamed one
    MILESTONE_OPENED, // a WebSocket, or a gRPC call whose request is streamed
    MILESTONE_HEARD   // a server's message
} MilestoneKind;

// Something that had happened in the recording before a client did something else.
typedef struct {
    size_t step;
    MilestoneKind kind;
    size_t message;  // these two are for one that was heard: its position,
    int64_t took_us; // and how long after whatever happened before it
} Milestone;

// When a client acted.
typedef struct {
    size_t milestones; // how many of them must have been passed
    int64_t due_us;    // from the first request, without the pauses between captures
    int64_t quiet_us;  // for which nothing but heartbeats had happened
    int64_t settle_us; // for a host to act on a message that it does not answer
} Timing;

typedef struct {
    size_t channel; // which recorded connection, from 0
    Timing timing;
    bool is_last;          // on its channel
    bool follows_messages; // some have passed since the step before
    bool is_overlapped;    // a plain answer in parts, of which the last came after the next request
} StepPlan;

typedef enum {
    MOVE_MESSAGE,
    MOVE_HEARTBEAT, // a message that the client sent because time had passed
    MOVE_CLOSE,     // a message too
    MOVE_END,       // of a gRPC call's request
    MOVE_LEAVE
} MoveKind;

// What a client does in a conversation.
typedef struct {
    size_t step;
    MoveKind kind;
    size_t message;
    uint64_t event;
    size_t before; // the first step that comes after it
    Timing timing;
} Move;

typedef struct {
    StepPlan *plans; // one for each step
    Milestone *milestones;
    GArray *moves; // in order
    size_t channel_count;
} Schedule;

Schedule *schedule_new(const Recording *recording);
void schedule_free(Schedule *schedule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Schedule, schedule_free)
