// What the audit has seen in the corpus, one entry for each cause and place.
#pragma once

#include "decode/values/walk.h"
#include "sanitise/audit/audit.h"

typedef struct Suspicions Suspicions;

typedef struct {
    const char *what; // such as "a JWT"
    bool is_advice;
    const char *format; // the `formats` rule that would fix it, if there is one
    const Rule *rule;   // the rule that should have taken it already, if there is one
} Cause;

Suspicions *suspicions_new(const Rules *rules);
void suspicions_free(Suspicions *suspicions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Suspicions, suspicions_free)

// `found` is a part of the value's text.
void suspicions_add(Suspicions *suspicions, uint64_t line, const Value *value, Span found,
                    Cause cause);

// Advice first, so that the findings are the last thing on the screen.
void suspicions_report(Suspicions *suspicions, Audit *audit);
