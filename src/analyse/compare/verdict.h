// What a comparison found. All of it is sanitised and may be shown, though text from traffic may
// hold any byte. The verdict owns everything in it, and must be freed before the runs it judged.
#pragma once

#include "core/message/transaction.h"

typedef struct {
    uint64_t index;   // in the source, from 1
    Span endpoint;    // such as "GET /trade/{id}"
    Span where;       // "response.status", "response.headers", "response.body", "response", ...
    Span at;          // a header's name, a JSON Pointer, "line 3" or "offset 17"; or absent
    const char *kind; // "value", "type", "added", "removed", "order", ...; see docs/replay.md
    Span expected;    // as written; absent where that side has nothing
    Span actual;
    Span note;        // more for a person to read; or absent
    Span cause;       // equal for the differences that one mistake explains
    uint64_t follows; // as its Outcome's
    uint64_t count;   // how often a minor difference was seen on its endpoint; else 1
} Difference;

// Something that differed and was forgiven.
typedef struct {
    Span where;
    Span at;
    const char *why; // "clock", "secret", "id", "volatile", "ignored", ...
    uint64_t count;
} Mask;

// A host's own value, sent in place of the recorded one.
typedef struct {
    uint64_t index;
    Span where;
    Span at;             // may be absent
    uint64_t from_index; // the answer that gave it
} Substitution;

typedef enum {
    OUTCOME_SAME,
    OUTCOME_DIFFERENT,
    OUTCOME_NOT_REACHED // starved by an earlier failure, not sendable, or refused by both hosts
} OutcomeKind;

// Of one transaction.
typedef struct {
    uint64_t index;
    Span endpoint;
    Span request; // the recorded method and target
    OutcomeKind kind;
    uint64_t follows;        // the index of the failure that starved it; else 0
    size_t first_difference; // its run of Verdict.differences
    size_t difference_count;
    // The rest is NULL unless the comparison was asked to keep details.
    Transaction *expected; // also NULL for what was never sent; `response` is NULL if none came
    Transaction *actual;
    GArray *minor; // of Difference: this transaction's, each with its own place
    GArray *masks; // of Mask, likewise
} Outcome;

typedef struct {
    Arena arena;
    const char *expected_name; // "the recording", or the first host's address
    const char *actual_name;   // the last host's address
    GArray *outcomes;          // of Outcome, in the source's order
    GArray *differences;       // of Difference, likewise
    GArray *minor;             // of Difference: the first of each kind on each endpoint
    GArray *masks;             // of Mask, with * for array positions
    GArray *substitutions;     // of Substitution, for the last host
    GArray *drift; // of Difference: where the first of two hosts no longer follows the recording
    GPtrArray *unused_rules; // of char *: the user's [compare] rules that never fired
    uint64_t compared;       // transactions that had something to be compared with
    bool strict;             // minor differences fail
} Verdict;

Verdict *verdict_new(const char *expected_name, const char *actual_name);
void verdict_free(Verdict *verdict);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verdict, verdict_free)

bool verdict_passes(const Verdict *verdict);

static inline Outcome *verdict_outcome(const Verdict *verdict, size_t position) {
    return &g_array_index(verdict->outcomes, Outcome, position);
}

static inline Difference *difference_at(const GArray *differences, size_t position) {
    return &g_array_index(differences, Difference, position);
}

// The outcome of the transaction with this index, which must have been replayed.
const Outcome *verdict_find(const Verdict *verdict, uint64_t index);

// "same", "different" or "not reached".
const char *outcome_kind_name(OutcomeKind kind);
