// Spends the time where the old server says something new.
#pragma once

#include "drive/explore/catalogue.h"
#include "drive/explore/sequence.h"

typedef struct {
    Catalogue *catalogue;
    GHashTable *shapes;   // the hashes of the answers so far, each with its operation and status
    GHashTable *counts;   // of those, by operation
    uint64_t new_answers; // since the last follow_up_at_random
    unsigned turns_without_new;
} FollowUps;

FollowUps follow_ups_new(Catalogue *catalogue);
void follow_ups_clear(FollowUps *follow_ups);

// The recorded answers are nothing new.
void follow_ups_learn(FollowUps *follow_ups, const Survey *survey);

// Call once the batch is judged. A variation whose answer is new is worth saving, and is asked
// again together with others. Where a number or a length is taken and a larger one is not, more are
// asked between the two.
void follow_up_batch(FollowUps *follow_ups, const Sequence *sequence);

// For when nothing is left to ask: adds random pairs, unless those have stopped giving anything
// new. Returns whether it did.
bool follow_up_at_random(FollowUps *follow_ups);
