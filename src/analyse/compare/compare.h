// A run against a baseline, one step at a time. No I/O but the reading of stores, and nothing of
// redaction or display. docs/verdict.md says what is compared and what is forgiven.
#pragma once

#include "analyse/compare/options.h"

Verdict *compare_run(const CompareOptions *options, const Run *run);
