// What a player with an observer does while its host is busy: it reads the next request, and stores
// and hands on the answers that have come. The host has the next request that much sooner.
#pragma once

#include "drive/player/playing.h"
#include "model/flow/seen_answers.h"

enum {
    HELD_STEPS = 4
};

// A recorded step, as it is played.
typedef struct {
    Transaction *original;
    bool is_sanitised; // it needed no change, or the source is a corpus
    bool lacks_times;  // false if that is not known
} LoadedStep;

// One that has ended, and is not in the run's store yet.
typedef struct {
    size_t position;
    LoadedStep recorded;
    Transaction *answer; // NULL in a free place
    ParsedAnswers parsed;
} HeldStep;

typedef struct {
    const Playing *playing;
    Run *run;
    size_t observed;     // steps
    size_t observable;   // the position of the first that must not be; 0 if there is no spare time
    LoadedStep upcoming; // may be zeroed
    size_t upcoming_position;
    SeenAnswers timeless; // headers
    HeldStep held[HELD_STEPS];
} SpareTime;

void spare_time_init(SpareTime *spare, const PlayOptions *options, const Playing *playing,
                     Run *run);

// The caller owns the transaction.
LoadedStep spare_time_load(SpareTime *spare, size_t position);

// Takes over the answer and `recorded->original`, which last until the next call. Gives NULL and
// takes nothing if they are not to be held.
HeldStep *spare_time_hold(SpareTime *spare, size_t position, LoadedStep *recorded,
                          Transaction *answer);

void spare_time_read_ahead(SpareTime *spare, size_t position);

// For when the step at `observed` has ended. False if it is not one for the observer.
bool spare_time_observe(SpareTime *spare);

// Stores what is still held.
void spare_time_finish(SpareTime *spare);
