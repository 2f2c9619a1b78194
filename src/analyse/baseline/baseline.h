// All the invariants of a recording. Only what is not simply constant is kept: the expected side's
// answers say the rest. Steps are kept as JSON in a store, and read one at a time.
#pragma once

#include "analyse/baseline/invariant.h"
#include "analyse/baseline/shape.h"
#include "analyse/baseline/shared.h"
#include "analyse/baseline/sorting.h"

// What a step's baseline says of one location.
typedef struct Expectation {
    Span key;
    unsigned treatment;
    unsigned kinds;        // a bit for each NodeKind, if it had several
    Invariant *invariants; // of its whole value, or of its words in order
    Shape *shape;          // of its items, if its length varies
    Sorting sorting;       // of its items, if their order varies
    struct Expectation *next;
} Expectation;

// Zeroed, it is empty.
typedef struct {
    Arena arena;
    GHashTable *by_key;
    Expectation *first;
    Expectation *last;
    GString *key;
    bool covers_body;
} StepBaseline;

void step_baseline_clear(StepBaseline *step);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StepBaseline, step_baseline_clear)

// NULL if nothing is said of the location.
Expectation *step_baseline_find(StepBaseline *step, const Location *location);

// Appends each word that varies at or inside the location, and a line feed. Returns whether more
// than words varies there.
bool step_baseline_varying(StepBaseline *step, const Location *location, GString *words);

// These make it if it is not there.
Expectation *step_baseline_enter(StepBaseline *step, const Location *location);
Expectation *step_baseline_enter_key(StepBaseline *step, Span key);

typedef struct {
    Store *steps;
    SharedPlaces *shared;
    GHashTable *origins; // a set of Span: what some same-as refers to
    size_t sample_count;
    GHashTable *samples; // of Observed, by origin; empty unless the reference `keeps_samples`
    Arena arena;         // of those
} Baseline;

// It says nothing yet, as is right for a recording that is the only sample.
Baseline *baseline_new(void);
void baseline_free(Baseline *baseline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Baseline, baseline_free)

// The values that an invariant was learnt from, the recording's first. `origin` names it, as
// invariant_append_origin does. They are not sanitised, and there are none if they were not kept.
void baseline_keep_samples(Baseline *baseline, Span origin, Observed values, size_t recorded);
Observed baseline_samples(const Baseline *baseline, Span origin);
