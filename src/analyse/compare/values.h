// Whether one value is as it should be: by a rule, by its invariant, or by being the same.
#pragma once

#include "analyse/compare/comparison.h"

typedef struct {
    const char *kind; // of the difference; NULL if it passes
    const char *why;  // it passes though it may differ; NULL for a constant
    Span note;
    bool is_secret;
    bool is_unchecked; // any other value would pass too
    bool is_new_id;    // it differs, but maps one to one
    bool must_wait;    // for a value further on in this step
} ValueCheck;

typedef struct {
    const Location *location;
    const Invariant *invariant; // NULL if every sample had the same
    Span expected;
    Span actual;
    bool is_tentative; // another reading of it will be tried, so bind nothing for a failure
    bool is_last_try;  // the step has ended
} ValuePair;

ValueCheck value_check(Comparison *comparison, ValuePair pair);

// Whether `volatile` would forgive the pair.
bool value_keeps_form(Comparison *comparison, ValuePair pair);

// Keeps the run's value, if a same-as refers to it. `key` is the location's.
void value_remember(Comparison *comparison, const Invariant *invariant, Span key, Span actual);

// The earlier value that a same-as refers to, for a person.
typedef struct {
    const char *relation; // such as "the start of"
    Span place;           // as invariant_append_origin writes it, without the step
    uint64_t index;
} ValueOrigin;
ValueOrigin value_origin(const Comparison *comparison, const Invariant *invariant);
