// What a run is held against. It borrows everything.
#pragma once

#include "analyse/baseline/baseline.h"
#include "analyse/baseline/compare_rules.h"
#include "model/flow/recording.h"

typedef struct {
    const Recording *recording;
    const Timeline *timeline; // and with it the samples
    CompareRules *rules;
    size_t limit;       // of what a body may unpack to
    bool keeps_samples; // of each invariant, to show them
} Reference;

// The key under which a step keeps the statuses that the old server gave now and then.
#define STATUS_KEY SPAN("response.status")
