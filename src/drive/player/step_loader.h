// Loads the recorded steps for a player, perhaps the next one ahead of its turn.
#pragma once

#include "model/flow/recording.h"
#include "model/flow/seen_answers.h"

// A recorded step, as it is played.
typedef struct {
    Transaction *original;
    bool is_sanitised; // it needed no change, or the source is a corpus
    bool lacks_times;  // false if that is not known
} LoadedStep;

// Set `recording`, and leave the rest zeroed.
typedef struct {
    const Recording *recording;
    LoadedStep upcoming; // may be zeroed
    size_t upcoming_position;
    SeenHashes timeless; // headers
} StepLoader;

// The caller owns the transaction.
LoadedStep step_loader_take(StepLoader *loader, size_t position);

// For while the host is busy. `position` may be past the last step.
void step_loader_read_ahead(StepLoader *loader, size_t position);

void step_loader_clear(StepLoader *loader);
