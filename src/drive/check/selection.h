// Which steps to play, when only some are to be judged.
#pragma once

#include "analyse/baseline/baseline.h"
#include "drive/player/script.h"

// A role for each step, for g_free: chosen if `wanted`, needed if it comes before one that is, and
// else left out. NULL if none is chosen.
StepRole *selection_choose(const Recording *recording, StepFilter wanted, void *context);

// Leaves out each needed read that gives nothing to a step that is played: no cookie, no value that
// is sent back, and none that a chosen answer must repeat. Returns whether it left any out.
// `baseline` may be NULL.
bool selection_leave_out_reads(StepRole *roles, const Recording *recording, const Rules *rules,
                               const Baseline *baseline);
