// Compares a lone host with the recording while it is still being played to, and learns its
// secrets. The verdict is the one that comparing afterwards gives: where the rest of the run
// changes what an early step was compared by, all are compared again.
#pragma once

#include "drive/check/session.h"

typedef struct EarlyComparison EarlyComparison;

// `expected` has only the recording as a sample. The script's steps may still lack their names.
EarlyComparison *early_comparison_new(Expected *expected, Script *script);
void early_comparison_free(EarlyComparison *early);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EarlyComparison, early_comparison_free)

StepObserver early_comparison_observer(EarlyComparison *early);

// Takes the steps that the observer was not given. Every step then has its name.
Verdict *early_comparison_finish(EarlyComparison *early, const Run *run);
