// What the walk over the samples shares with the learning of one value; private to baseline/.
#pragma once

#include "analyse/baseline/ids.h"
#include "analyse/baseline/infer.h"
#include "analyse/baseline/reference.h"

enum {
    FEWEST_TO_LEARN_FROM = 3 // where the others lack it
};

typedef struct {
    const Reference *reference;
    const Samples *samples;
    Baseline *baseline;
    Inference *inference;
    IdMap ids[MOST_SAMPLES];
    size_t failed_at[MOST_SAMPLES]; // see failed_runs.h
    Timeline *lone;                 // of the recording alone, as a replay to one host has it

    // The step at hand.
    size_t position;
    Span operation;
    Span path;
    bool bodies_differ;
    StepBaseline step;
    GArray *words; // that are to be shared, once all of the step's are known
} Learner;

// `texts` has one for each sample, and they are not all the same.
void learn_text(Learner *learner, const Location *location, Observed texts, bool is_string);

// Allows it at this location, and among few samples shares that.
Expectation *learn_treatment(Learner *learner, const Location *location, unsigned treatment);

// For every step of this operation, at every position.
void learn_shared(Learner *learner, const Location *location, unsigned treatment);
// The same for what a shape lets be absent, or lose its format, at any depth.
void learn_shared_shape(Learner *learner, const Location *location, const Shape *shape);
void learn_shared_words(Learner *learner);
