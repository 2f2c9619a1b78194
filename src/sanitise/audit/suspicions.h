// What the audit has seen in the corpus, one entry for each cause and place.
#pragma once

#include "decode/values/walk.h"
#include "sanitise/audit/audit.h"

typedef struct Suspicions Suspicions;

typedef struct {
    const char *what; // such as "a JWT"
    bool is_advice;
    const char *format; // the `formats` rule that would take it, if there is one
    const Rule *rule;   // the rule that should have taken it already, if there is one
} Cause;

// `audit` must outlive it.
Suspicions *suspicions_new(Audit *audit);
void suspicions_free(Suspicions *suspicions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Suspicions, suspicions_free)

// `field` is the line's, and holds the value. `found` is a part of the value's text.
void suspicions_add(Suspicions *suspicions, uint64_t line, const Field *field, const Value *value,
                    Span found, Cause cause);

// Whether there is a finding at the place with this key.
bool suspicions_have_finding_at(const Suspicions *suspicions, Span key);

// Prints the advice, or else the findings. Returns how many.
size_t suspicions_report(Suspicions *suspicions, bool advice);
