// May this corpus be committed?
#pragma once

#include "sanitise/audit/audit.h"

// Runs every check on one or more corpora and the baseline, and appends the verdict. The caller
// sets the audit's first group of members. False only if the job could not be done.
bool audit_run(Audit *audit, const GPtrArray *paths, GError **error);
