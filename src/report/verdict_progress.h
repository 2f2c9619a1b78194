// How each endpoint fared in a replay, which is the rewrite's progress.
#pragma once

#include "analyse/compare/verdict.h"

typedef struct {
    Span endpoint;
    uint64_t counts[OUTCOME_KINDS]; // by OutcomeKind
} EndpointProgress;

// An array of EndpointProgress in order of first appearance, for the caller to free.
GArray *verdict_progress(const Verdict *verdict);
