// Collects what a comparison finds into a verdict, and turns locations into text.
#pragma once

#include "analyse/compare/verdict.h"
#include "model/flow/location.h"
#include "model/flow/recording.h"

#define TIMED_OUT_NOTE "timed out"

typedef struct Findings Findings;

// It fills `verdict`, which stays the caller's.
Findings *findings_new(Verdict *verdict, const Recording *recording, bool keep_details);
void findings_free(Findings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Findings, findings_free)

// The calls below are about this outcome, which is valid until the next. Of a step that is not
// chosen, only the differences are kept.
Outcome *findings_begin(Findings *findings, const Step *step, StepRole role,
                        const Message *request);

// Of `difference`, the caller sets the kind, the values and their focus, the note, the rules
// and what varies. All are copied.
void findings_differ(Findings *findings, const Location *location, Difference difference,
                     bool has_steady_position);
void findings_minor(Findings *findings, const Location *location, Difference difference);

void findings_mask(Findings *findings, const Location *location, const char *why);

// Counts a value that any other would pass for.
void findings_unchecked(Findings *findings, const Location *location, const char *why);

// How many differences and masks there have been, minor ones included.
uint64_t findings_count(const Findings *findings);

// Marks the outcome as following from the step that blocked it, if that failed and it broke.
void findings_trace_cause(Findings *findings, uint64_t blocked_by, bool was_replaced);
