// Where the old server no longer follows the recording. One that has gained a field or a header
// still does. One that gives another status, or has lost values, may well agree with the rewrite
// on nothing but errors.
#pragma once

#include "analyse/compare/options.h"

// The drift is the verdict's differences, which are those of `run`, one of the samples. A step
// drifts only if it does in every run.
Verdict *drift_find(const Reference *reference, const Run *run);
