// Nearly every two answers have the same headers in the same order, and few values that differ.
#pragma once

#include "analyse/compare/comparison.h"

// Compares such headers, and parses only those that may have something to report or to bind. False,
// with nothing done, for any others. The step must have no invariants.
bool compare_headers_in_step(Comparison *comparison);
