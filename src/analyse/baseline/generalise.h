// Makes a step's invariants apply to other traffic than its recording, which has only operations
// and places in common with it. They become what few samples would have shown.
#pragma once

#include "analyse/baseline/reference.h"

// Adds the places that may vary to `places`, and to `structure` the members that may come, go or
// change their type. The reference needs no timeline.
void baseline_generalise(const Reference *reference, const Baseline *baseline, size_t position,
                         SharedPlaces *places, StepBaseline *structure);
