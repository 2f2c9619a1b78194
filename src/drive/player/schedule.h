// When each request may be sent, and on which connection: the recording's layout and causal order.
#pragma once

#include "model/flow/recording.h"

// Something that had happened in the recording before some later request was sent.
typedef struct {
    size_t step;
    bool is_start; // a streamed response began; otherwise a response ended
} Milestone;

typedef struct {
    size_t channel;    // which recorded connection, from 0
    size_t milestones; // how many of them must have been passed
    int64_t due_us;    // from the first request, without the pauses between captures
    bool is_last;      // on its channel
} StepPlan;

typedef struct {
    StepPlan *plans; // one for each step
    Milestone *milestones;
    size_t channel_count;
} Schedule;

Schedule *schedule_new(const Recording *recording);
void schedule_free(Schedule *schedule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Schedule, schedule_free)
