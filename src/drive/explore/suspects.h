// Differences that were seen in a batch and are not confirmed yet: a few examples of each cause.
#pragma once

#include "analyse/compare/exploration.h"
#include "drive/explore/sequence.h"

typedef struct {
    size_t number; // in order of appearance
    uint64_t occurrences;
    GPtrArray *operations; // interned
    size_t suspects;
    Severity severity; // the worst that is confirmed, once they are ordered
} SuspectedCause;

typedef enum {
    SUSPECT_UNTRIED,     // with no more than it needs
    SUSPECT_WITH_WRITES, // to be tried after all the recorded writes before it
    SUSPECT_WITH_BATCH,  // to be tried after all that its batch had before it
    SUSPECT_CONFIRMED,
    SUSPECT_SHRUNK,
    SUSPECT_UNSTABLE,
    SUSPECT_DISMISSED
} SuspectState;

typedef struct Suspect {
    SuspectedCause *cause;
    Severity severity;
    const char *operation; // that was varied
    int statuses[2];       // the old host's and the new one's
    GHashTable *marks;     // of its differences, as difference_mark gives them
    GArray *plan;          // its batch, up to the step that differed
    size_t first;          // the position there of the variation that is blamed, or of that step
    bool is_recorded;      // a recording shows it as it is
    bool leads;            // it is the first of its cause
    bool is_doubtful;      // the hosts' states had diverged before it
    const struct Suspect *fallback_for; // it is tried only if this one is dismissed
    bool is_taken;                      // by a thread
    SuspectState state;
    Sequence *sequence; // the shortest that has shown it, and the verdict of that
    Verdict *verdict;
} Suspect;

typedef struct {
    GPtrArray *all;       // of Suspect
    GHashTable *causes;   // SuspectedCause by a text
    GHashTable *examples; // by a text that tells one example of a cause from another
    GHashTable *recorded; // the texts of what differs without any variation
} Suspects;

Suspects suspects_new(void);
void suspects_clear(Suspects *suspects);

// Takes in the differences of a batch, or of a survey as it was recorded. A variation whose answer
// may have been spoilt by an earlier difference is to be asked again.
void suspects_gather(Suspects *suspects, const GArray *steps, const Recording *recording,
                     const Verdict *verdict);

// The same for the same difference in another sequence.
void *difference_mark(const Difference *difference);

// Whether the hosts gave different statuses, and that is not accepted.
bool outcome_differs_in_status(const Verdict *verdict, const Outcome *outcome);
