// Tells the user of the random places, each with the operations that have it; private to audit/.
#pragma once

#include "model/operation/operations.h"
#include "sanitise/audit/audit.h"

// `places` are RandomPlace, and `operations` has learnt the whole corpus, which is read once more.
// They are findings under --strict, and otherwise advice.
bool report_random_places(Audit *audit, const GPtrArray *places, Operations *operations,
                          GError **error);
