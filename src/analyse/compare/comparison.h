// One comparison in progress, and how it reports; private to compare/.
#pragma once

#include "analyse/baseline/ids.h"
#include "analyse/compare/findings.h"
#include "analyse/compare/options.h"
#include "analyse/diff/parsed_answers.h"

typedef struct Comparison {
    const CompareOptions *options;
    const Samples *samples;
    const Run *run;
    Verdict *verdict;
    Findings *findings;
    IdMap ids;
    GHashTable *origins;  // the run's value for each that a same-as refers to
    GHashTable *counters; // the first renumbered id of each name

    // The step at hand.
    size_t position;
    Span operation;
    Span path;
    const Transaction *expected;
    const Transaction *actual;
    ParsedAnswers *parsed; // may be NULL
    Trace *trace;          // NULL without details
    StepBaseline step;     // whose arena serves for all scratch
    GArray *postponed;     // checks that wait for a value further on in the step
    // At the top of the body. Both together mean that it is another answer altogether.
    bool has_new_top;
    bool has_lost_top;
} Comparison;

// The flags of the user's rules, and those with the baseline's. Rules that give any of `firing`
// are counted as used.
unsigned comparison_ruled(Comparison *comparison, const Location *location, unsigned firing);
unsigned comparison_treatment(Comparison *comparison, const Location *location, unsigned firing);

static inline bool comparison_has_few_samples(const Comparison *comparison) {
    return comparison->options->baseline->sample_count < ENOUGH_SAMPLES;
}

// `number` counts the recording's steps from 1.
static inline uint64_t comparison_index_of_step(const Comparison *comparison, uint64_t number) {
    const Recording *recording = comparison->options->reference->recording;
    return recording->steps[CLAMP(number, 1, recording->count) - 1].index;
}

// How two nodes differ. Either may be NULL.
typedef struct {
    const char *kind;
    const Node *expected;
    const Node *actual;
    const Node *last;     // of several lines that came or went together
    const Location *word; // if it is just a word of them; else NULL
    Span actual_word;
    Span note;
    bool is_secret;                // the values, or the word, are not to be shown
    bool is_forgiven_as_volatile;  // which is a narrower rule than `ignore`
    bool is_ruled_at_any_position; // a rule for this item alone would leave the next to differ
    bool is_ruled_whole;           // a rule for just `word` would leave others that differ
    const Location *ruled;         // what a rule must name, if that is not its own place
} Mismatch;

// Reports it: as ignored, as minor if it is only how the message travelled, else as a difference.
void comparison_report(Comparison *comparison, const Location *location, Mismatch mismatch);

// The same for values that are no nodes.
void comparison_report_texts(Comparison *comparison, const Location *location,
                             Difference difference);

void comparison_minor(Comparison *comparison, const Location *location, const char *kind,
                      Span expected, Span actual);

// Counts a mask and an unchecked value.
void comparison_leave_unchecked(Comparison *comparison, const Location *location, const char *why);

// Starts the step at `position`, once `expected` and `actual` are set.
Outcome *comparison_begin_step(Comparison *comparison, const Transaction *recorded);

// Reports another status, or an answer on one side only. Returns whether both have one that is
// worth comparing further.
bool comparison_of_statuses(Comparison *comparison);

// Whether only one of the two answers is HTTP/1. Their heads then differ in ways that say nothing.
bool comparison_crosses_versions(const Comparison *comparison);
