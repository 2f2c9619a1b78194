// Runs in, a verdict out. No I/O. docs/replay.md says what is compared and what is forgiven.
#pragma once

#include "analyse/compare/run.h"
#include "analyse/compare/verdict.h"
#include "model/rules/learnt.h"
#include "sanitise/redact/redactor.h"

typedef struct {
    const Step *steps;
    size_t count;
    const Run *reference; // the first of two hosts, or the only one when learning; else NULL
    const Run *subject;   // the last host
    const Rules *rules;
    Redactor *redactor;   // knows the recording's secrets, and learns the hosts'
    GHashTable *supplied; // a set of Span: the secrets that the user gave
    bool from_corpus;
    bool keep_details;
    bool strict;
} Comparison;

// If `learnt` is given, it is set to the new rules: an array of LearntRule for the caller to free,
// whose text is the verdict's.
Verdict *compare_runs(const Comparison *comparison, GArray **learnt);
