// Finds the learnt rules that hold everywhere, so that each is written once.
#pragma once

#include "analyse/baseline/reference.h"
#include "model/rules/learnt.h"

// A place that varied in one operation.
typedef struct {
    LearntRule rule;
    const Step *step; // the first where it did
    bool is_new;      // the rules file does not give it yet
} OperationRule;

// `found` is of OperationRule. Where two operations or more have the same rule, and it would match
// nothing in the answers of any other, theirs become one: for their endpoint if they share it, and
// else for all.
void common_rules_merge(GArray *found, const Reference *reference);
