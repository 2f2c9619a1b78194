// Turns what the search and the confirming have left into a verdict that is fit to show.
#pragma once

#include "drive/explore/catalogue.h"
#include "drive/explore/suspects.h"

// Keeps what a batch's verdict says of the whole, such as its masks and counts, and frees the rest.
void summary_add_batch(Verdict *verdict, Verdict *batch, const GArray *steps);

// Notes where the old server hung or ended.
void summary_add_failure(Verdict *verdict, const Sequence *sequence);

// Adds a discovery for each of `ordered`, and completes the coverage. It takes their verdicts.
// `scripts` are those of the recordings.
void summary_finish(Verdict *verdict, const GPtrArray *scripts, const Catalogue *catalogue,
                    const Suspects *suspects, const GPtrArray *ordered);
