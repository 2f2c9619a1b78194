// How each endpoint fared in a replay, which is the rewrite's progress.
#pragma once

#include "analyse/compare/verdict.h"

typedef struct {
    Span endpoint;
    uint64_t counts[OUTCOME_KINDS]; // by OutcomeKind
} EndpointProgress;

// An array of EndpointProgress in order of first appearance, for the caller to free.
GArray *verdict_progress(const Verdict *verdict);

// An operation has the last of these that any of its steps gives it.
typedef enum {
    OPERATION_UNCHECKED,
    OPERATION_AGREES, // perhaps with accepted differences
    OPERATION_NOT_REACHED,
    OPERATION_UNWRITTEN,
    OPERATION_DIFFERS,
    OPERATION_STATES
} OperationState;

typedef struct {
    Span name;
    OperationState state;
} OperationProgress;

// An array of OperationProgress in order of first appearance, for the caller to free.
GArray *verdict_operations(const Verdict *verdict);

// Sets a count for each state, and returns their sum.
uint64_t verdict_count_operations(const Verdict *verdict, uint64_t *counts);
