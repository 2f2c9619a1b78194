// Makes a recorded step fit to be played with nothing else going on.
#pragma once

#include "drive/explore/variation.h"

// Gives the step and both its transactions events and times from `clock` on, and moves that past
// their end. A conversation that the client left is cut down: to what no other step caused, and
// after a variation to one answer, whatever that is, and a moment of listening. `original` is from
// variation_apply; `sanitised` is a transaction_borrow.
void step_play_alone(Step *step, Transaction *original, Transaction *sanitised,
                     const SurveyStep *surveyed, const Variation *variation, Moment *clock);
