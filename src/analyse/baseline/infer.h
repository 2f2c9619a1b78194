// From one location's samples to the strongest statement that is true of them all.
#pragma once

#include "analyse/baseline/invariant.h"
#include "model/flow/location.h"

// It remembers the values that varied so far, which later ones may be the same as.
typedef struct Inference Inference;

Inference *inference_new(const Timeline *timeline);
void inference_free(Inference *inference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inference, inference_free)

typedef struct {
    Arena *arena; // takes what the invariant points to, besides the samples
    const Location *location;
    Span key;
    size_t position;
    Observed values;
    Span recorded; // as the recording has it, which may be a placeholder
    Span token;    // what recording_token gives for that
} Observation;

// The caller has set `word`, `offset`, `is_secret` and `is_id`. For a number, `seen` is set to the
// range of the samples. The observation must last until the step ends.
void inference_add(Inference *inference, const Observation *observation, Invariant *invariant,
                   NumberRange *seen);

// A token's last bytes may stand before the token itself, so they are looked for now.
void inference_end_step(Inference *inference);
