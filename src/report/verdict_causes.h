// Groups differences by the mistake that explains them.
#pragma once

#include "analyse/compare/verdict.h"

enum {
    MOST_LISTED_STEPS = 8
};

typedef struct {
    uint64_t first[MOST_LISTED_STEPS]; // indexes
    uint64_t last;
    uint64_t count;
} StepList;

typedef struct {
    GPtrArray *all;       // of Difference
    GPtrArray *places;    // of Difference: the first at each place, all in one step
    GPtrArray *elsewhere; // likewise: other places that have the same wrong value
    GPtrArray *following; // likewise: those of the steps that it blocked
    uint64_t count;       // of the differences at the first place, and elsewhere
    StepList steps;
    StepList blocked;  // that failed for want of what these did not give
    Span capture;      // absent if the steps are in several
    bool shares_steps; // with another cause
    bool is_unwritten;
} DifferenceCause;

// Of DifferenceCause, the first cause first, for the caller to free. `differences` is one of the
// verdict's lists.
GPtrArray *verdict_causes(const Verdict *verdict, const GArray *differences);

// One mistake shows in many operations: a member that is gone, or the same wrong value.
Span difference_key_across_operations(Arena *arena, const Difference *difference);

// The cause of just these neighbours in a list, all of one step.
DifferenceCause *cause_of_differences(Difference *first, size_t count);

void cause_free(DifferenceCause *cause);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DifferenceCause, cause_free)
