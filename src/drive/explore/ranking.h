// Which suspects are shown, and in what order.
#pragma once

#include "drive/explore/suspects.h"

// Of Suspect: those that are confirmed or unstable, the worst first, without repeats. Causes that
// shrinking has shown to be one are joined. The caller frees the array.
GPtrArray *ranking_order(const Suspects *suspects);
