// A verdict as a whole, for page/scripts/differences.js: why it fails, its causes with their
// remedies, and the progress.
#pragma once

#include "analyse/compare/verdict.h"

void page_summary_append(GString *out, const Verdict *verdict);
