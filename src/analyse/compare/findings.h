// Collects what a judge finds into a verdict.
#pragma once

#include "analyse/compare/place.h"
#include "analyse/compare/verdict.h"
#include "sanitise/redact/redactor.h"

typedef struct Findings Findings;

// It fills `verdict`, which stays the caller's.
Findings *findings_new(Verdict *verdict, bool keep_details);
void findings_free(Findings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Findings, findings_free)

// The calls below are about this outcome, which is valid until the next.
Outcome *findings_begin(Findings *findings, uint64_t index, Span endpoint);

// Of `difference`, the caller sets the kind, the values and the note, which must already be the
// verdict's or literals.
void findings_differ(Findings *findings, const Place *place, Difference difference);

// The values are copied.
void findings_minor(Findings *findings, const Place *place, const char *kind, Span expected,
                    Span actual);

void findings_mask(Findings *findings, const Place *place, const char *why);

// Takes every secret that is known by now out of the verdict, and cuts long values short.
void verdict_sanitise(Verdict *verdict, Redactor *redactor);
