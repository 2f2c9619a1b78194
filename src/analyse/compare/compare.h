// A run against a baseline, one step at a time. No I/O but the reading of stores, and nothing of
// redaction or display. docs/verdict.md says what is compared and what is forgiven.
#pragma once

#include "analyse/compare/options.h"
#include "analyse/diff/parsed_answers.h"

Verdict *compare_run(const CompareOptions *options, const Run *run);

// The same in parts, for a run that goes on. Add each step in order, once it has ended. `actual` is
// NULL if it was not sent, and `parsed` may be NULL. Ending frees the comparison.
typedef struct Comparison Comparison;
Comparison *comparison_new(const CompareOptions *options, const Run *run);
void comparison_add_step(Comparison *comparison, const Transaction *recorded,
                         const Transaction *actual, ParsedAnswers *parsed);
Verdict *comparison_end(Comparison *comparison);
