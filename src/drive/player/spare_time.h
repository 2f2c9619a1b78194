// A player with an observer stores and hands on the answers that have come while its host is busy
// with the next request, which the host so has that much sooner.
#pragma once

#include "drive/player/playing.h"
#include "drive/player/step_loader.h"

enum {
    HELD_STEPS = 4
};

// A step that has ended, and is not in the run's store yet.
typedef struct {
    size_t position;
    LoadedStep recorded;
    Transaction *answer; // NULL in a free place
    ParsedAnswers parsed;
} HeldStep;

typedef struct {
    const Playing *playing;
    Run *run;
    size_t observed;   // steps
    size_t observable; // the position of the first that must not be; 0 if there is no spare time
    HeldStep held[HELD_STEPS];
} SpareTime;

void spare_time_init(SpareTime *spare, const PlayOptions *options, const Playing *playing,
                     Run *run);

// Takes over the answer and `recorded->original`, which last until the next call. Gives NULL and
// takes nothing if they are not to be held.
HeldStep *spare_time_hold(SpareTime *spare, size_t position, LoadedStep *recorded,
                          Transaction *answer);

// For when the step at `observed` has ended. False if it is not one for the observer.
bool spare_time_observe(SpareTime *spare);

// Stores what is still held.
void spare_time_finish(SpareTime *spare);
