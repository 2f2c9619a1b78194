// What a comparison is given, and borrows.
#pragma once

#include "analyse/baseline/ids.h"
#include "analyse/baseline/reference.h"
#include "analyse/compare/verdict.h"

typedef struct {
    const Reference *reference; // whose first sample is the expected side
    const Baseline *baseline;
    const Verdict *drift;    // from drift_find; may be NULL
    bool allows_other_stack; // Server and X-Powered-By are minor
    bool keep_details;
    const StepRole *roles; // may be NULL
    IdMap *ids;            // those of the traffic before this run, to which it adds; may be NULL
    // With those: how much later than on the expected side that traffic was played, at least and at
    // most.
    Period delays;
    const bool *may_renumber; // for each step: a counter may give it another number; may be NULL
    // Told of each value that is taken for no id, which a request that sends it back would make it.
    void (*took_for_no_id)(Span value, void *context); // may be NULL
    void *context;
} CompareOptions;
