// Samples in, a baseline out. It reads one step of each sample at a time.
#pragma once

#include "analyse/baseline/reference.h"

Baseline *baseline_learn(const Reference *reference);
