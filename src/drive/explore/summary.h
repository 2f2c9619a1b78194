// Turns what the search and the confirming have left into a verdict that is fit to show.
#pragma once

#include "drive/explore/catalogue.h"
#include "drive/explore/suspects.h"

// Gives an operation its row, with a status that was recorded.
Coverage *coverage_enter(Exploration *exploration, const char *operation);
void statuses_add(GArray *statuses, int status);

// Keeps what a batch's verdict says of the whole, such as its masks and counts, and frees the rest.
void summary_add_batch(Verdict *verdict, Verdict *batch, const GArray *steps);

// Notes where the old server hung or ended.
void summary_add_failure(Verdict *verdict, const Sequence *sequence);

// Of Suspect: those that are confirmed or unstable, the worst first. The caller frees the array.
GPtrArray *summary_order(const Suspects *suspects);

// Adds a discovery for each of those, and completes the coverage. It takes their verdicts.
// `scripts` are those of the recordings.
void summary_finish(Verdict *verdict, const GPtrArray *scripts, const Catalogue *catalogue,
                    const Suspects *suspects, const GPtrArray *ordered);
