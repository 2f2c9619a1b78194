// What a comparison found. It holds secrets until verdict_hide_secrets, and text from traffic may
// hold any byte even then. The verdict owns everything in it.
#pragma once

#include "analyse/compare/exploration.h"
#include "analyse/compare/trace.h"
#include "model/flow/recording.h"

typedef struct {
    uint64_t index; // in the source, from 1
    Span capture;   // the recording's name
    Span endpoint;  // such as "POST /graphql"
    Span operation; // the same with its action: "POST /graphql balance"
    Span where;     // "response.status", "response.headers", "response.body", "response", ...
    Span at;        // a header's name, a JSON Pointer, "line 3" or "offset 17"; or absent
    Span place; // `where` and `at` with * for positions, without a line's number, with a cookie's
                // name
    const char *kind; // "value", "type", "added", "removed", "order", ...; see docs/verdict.md
    Span expected;    // as written; absent where that side has nothing
    Span actual;
    size_t focus[2];  // where in those two the difference is
    Span note;        // more for a person to read; or absent
    Span rule;        // the lines for the rules file that would forgive it; or absent
    Span cookie;      // the name of the cookie that it is in; or absent
    Span attribute;   // likewise, of that cookie
    const Mark *mark; // NULL without details; of an unstable one, perhaps in another run's trace
    // Of a step that drifted or lacked a secret: the request as it was sent, and the answer.
    Span sent;
    Span answered;
    Span likely_cause;   // of the first such step
    Span cause;          // equal for the differences that one mistake explains
    uint64_t identity;   // equal for the same difference in another run
    uint64_t follows;    // as its Outcome's
    uint64_t count;      // how often a minor difference was seen on its endpoint; else 1, and in a
                         // shadow's verdict 1 more for each of its cause that is not listed
    uint64_t more_steps; // that those are in
    Span general_rule;   // `rule` for every position in a list
    // The rest is for accepting it.
    Span exact_place;     // `place` with its positions, if those are the same in every run
    Span whole_actual;    // what tells the new value from others, if `actual` only describes it
    Span varying_words;   // of `expected`, each followed by a line feed
    bool expected_varies; // elsewhere than in those
    Span patterns[2];     // of the two values, once they are about to be accepted or offered
    Span entry;           // the lines for accepted.ini that would hold it; absent without details
} Difference;

// Something that differed and was forgiven, or a place where any value would pass.
typedef struct {
    Span where;
    Span at;
    const char *why; // "clock", "secret", "id", "volatile", "ignored", ...
    uint64_t count;
    Span operation;   // only of an unchecked place
    uint64_t index;   // where it was first seen
    const Mark *mark; // its mark there; NULL without details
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
    OUTCOME_NOT_REACHED, // blocked by an earlier failure, not sendable, or drifted
    OUTCOME_UNCHECKED,   // nothing differs, but not all of the answer could be compared
    OUTCOME_ACCEPTED,    // all that differs has been accepted
    OUTCOME_KINDS
} OutcomeKind;

// Of one transaction.
typedef struct {
    uint64_t index;
    Span endpoint;
    Span request; // the recorded method and target
    OutcomeKind kind;
    StepRole role;
    uint64_t follows;        // the index of the failure that blocked it; else 0
    size_t first_difference; // its run of Verdict.differences
    size_t difference_count;
    Span operation;
    int64_t elapsed_us;   // how long the host took, or was waited for
    int status;           // the host's; 0 without an answer
    bool is_refused;      // see unwritten.h
    bool shows_unwritten; // it is refused, and the old server gave another status
    uint64_t more;        // transactions of its operation and kind that a shadow has only counted
    // The rest is NULL unless the comparison was asked to keep details.
    Transaction *expected; // also NULL for what was never sent; `response` is NULL if none came
    Transaction *actual;
    GArray *minor; // of Difference: this transaction's, each with its own place
    Trace *trace;
} Outcome;

// Of `replay --follow`.
typedef struct {
    int64_t lag_us; // at the end
    int64_t most_lag_us;
    uint64_t left_out;   // transactions, as the user asked
    uint64_t not_played; // though they were read
    bool is_cut_short;   // more was recorded than it read
} ShadowCounts;

typedef struct {
    Arena arena;
    GPtrArray *parts;          // the verdicts that it has taken in, which own their texts
    const char *expected_name; // "the recording", or the first host's name
    const char *actual_name;   // the last host's
    HostFacts hosts[2];        // of those two, in one recording's verdict
    Span host_ending;      // in a trial's verdict: how the last host ended, if it did so by itself
    GArray *outcomes;      // of Outcome, in the source's order
    GArray *differences;   // of Difference, likewise
    GArray *unstable;      // of Difference: those that the host did not repeat
    GArray *accepted;      // of Difference: those that accepted.ini holds
    GArray *minor;         // of Difference: the first of each kind on each endpoint
    GArray *masks;         // of Mask, with * for array positions
    GArray *unchecked;     // of Mask, likewise, for each operation
    GArray *substitutions; // of Substitution, for the last host
    GArray *drift;         // of Difference: where the old server no longer follows the recording
    GPtrArray *unused_rules;    // of char *: the user's [compare] rules that never fired
    GPtrArray *unused_entries;  // of char *: likewise, of accepted.ini
    GPtrArray *traffic;         // of char *: the host's capture of each recording that differs
    Exploration *exploration;   // only of `explore`
    const char *command;        // that checks again as this did, before what chooses steps; or NULL
    const char *replay_command; // likewise of `replay`, whose steps need all those before them
    bool needs_secrets;         // that command lacks the --secret that this one had
    uint64_t compared;          // transactions that had something to be compared with
    uint64_t skipped;           // transactions that [replay] says not to send
    uint64_t checked_values;
    uint64_t unchecked_values;
    bool strict;      // minor and unstable differences fail
    bool is_check;    // its hosts were started, and its differences confirmed
    bool is_idle;     // a shard with nothing to check
    bool was_damaged; // a capture lacks some of what was recorded
    bool is_shadow;   // its causes were told as they appeared
    ShadowCounts shadow;
} Verdict;

Verdict *verdict_new(const char *expected_name, const char *actual_name);
void verdict_free(Verdict *verdict);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verdict, verdict_free)

// Takes over `part`, whose indexes come after those that are there.
void verdict_add(Verdict *verdict, Verdict *part);

void verdict_shift_indexes(Verdict *verdict, uint64_t shift);

// Keeps only what sums up several steps, and the accepted differences. Their indexes become 0.
void verdict_forget_steps(Verdict *verdict);

// Moves each difference that one of the `others` lacks to `unstable`, and copies theirs that this
// one lacks. Takes over the others.
void verdict_confirm(Verdict *verdict, Verdict **others, size_t count);

// Takes out each difference that `is_taken` is true of, and appends it to `to` unless that is NULL.
// The outcomes keep their kinds.
void verdict_take_differences(Verdict *verdict, GArray *to, bool (*is_taken)(Difference *, void *),
                              void *context);

// Drops the differences of each step that was not chosen, and those that are at none of `places`,
// unless one that stays follows from their step. `places` ends with NULL, or is NULL for all.
void verdict_keep_chosen_differences(Verdict *verdict, char *const *places);

// The shortest name by which `places` chooses it: "/items/*/id", "ETag", "status" or "body".
Span difference_place_name(const Difference *difference);

// Drops the outcome of each step that was not chosen and has nothing to report. They are no longer
// by position afterwards.
void verdict_keep_chosen_outcomes(Verdict *verdict);

// Each reason for which a verdict fails.
enum {
    FAILS_BY_DRIFT = 1 << 0,
    FAILS_BY_DIFFERENCES = 1 << 1,
    FAILS_BY_DAMAGE = 1 << 2,
    FAILS_BY_NO_ANSWER = 1 << 3, // nothing could be compared
    // Only if it is strict:
    FAILS_BY_UNSTABLE = 1 << 4,
    FAILS_BY_MINOR = 1 << 5,
    FAILS_BY_UNCONFIRMED = 1 << 6,
    FAILS_BY_OLD_FAILURES = 1 << 7
};

unsigned verdict_failures(const Verdict *verdict);

static inline bool verdict_passes(const Verdict *verdict) {
    return !verdict_failures(verdict);
}

// Whether the old server follows the recording, and no request lacked a secret. Otherwise the
// differences say nothing of the rewrite, and none may be accepted.
bool verdict_can_be_accepted(const Verdict *verdict);

// With those that are only counted.
uint64_t verdict_count_transactions(const Verdict *verdict);

static inline Outcome *verdict_outcome(const Verdict *verdict, size_t position) {
    return &g_array_index(verdict->outcomes, Outcome, position);
}

static inline Difference *difference_at(const GArray *differences, size_t position) {
    return &g_array_index(differences, Difference, position);
}

static inline bool difference_is_about_status(const Difference *difference) {
    return span_equal(difference->where, SPAN("response")) ||
           span_equal(difference->where, SPAN("response.status"));
}

// The outcome of the transaction with this index, which must have been replayed.
Outcome *verdict_find(const Verdict *verdict, uint64_t index);

// The same for one that may have been dropped since; then it is NULL.
Outcome *verdict_look_up(const Verdict *verdict, uint64_t index);

// Such as "same" or "not reached".
const char *outcome_kind_name(OutcomeKind kind);

// Sorts pointers to differences: what an answer says matters more than its headers.
int differences_headers_last(const void *a, const void *b);
