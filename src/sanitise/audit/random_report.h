// Tells the user of the random places, each with the operations that have it; private to audit/.
#pragma once

#include "sanitise/audit/audit.h"

// `places` are RandomPlace. If there are any, the corpus is read again for their operations.
// They are findings under --strict, and otherwise advice.
bool report_random_places(Audit *audit, const GPtrArray *places, GError **error);
