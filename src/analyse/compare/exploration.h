// What `explore` adds to a verdict. Its texts are in the verdict's arena, and hold no secret.
#pragma once

#include "core/message/transaction.h"

// The worst first.
typedef enum {
    SEVERITY_ALLOWS, // the new host does what the old one refuses
    SEVERITY_FAILS,  // 5xx, or no answer
    SEVERITY_STATUS,
    SEVERITY_BODY,
    SEVERITY_HEADERS
} Severity;

// A confirmed difference, and the shortest sequence that was found to show it. The steps of the
// sequence are outcomes of the verdict, and the last of them has the differences.
typedef struct {
    Severity severity;
    size_t cause;        // equal for those that one mistake would explain, which are neighbours
    Span variation;      // such as "/duration is negative"; absent if no request was varied
    size_t varied;       // the position of that request
    GPtrArray *requests; // of Transaction, as the old server had them
    // For each of their placeholders that stands for a recorded secret: its RecordedSecret, as
    // curl_append_sequence takes them.
    GHashTable *secrets;
    uint64_t last_index;
    uint64_t occurrences;  // of its cause, during the search
    GPtrArray *operations; // interned: all in which its cause was seen
    Span host_ending;      // absent unless the new host ended
    Span saved_as;         // the recording that holds it; absent without --save
    Span script;           // the path of its curl script
    bool is_unstable;
} Discovery;

// From the best to the worst, after the first.
typedef enum {
    AGREEMENT_UNKNOWN, // there is no new host, or nothing was asked
    AGREEMENT_SAME,
    AGREEMENT_ACCEPTED,
    AGREEMENT_UNCONFIRMED,
    AGREEMENT_DIFFERENT
} Agreement;

typedef struct {
    const char *operation; // interned
    GArray *recorded;      // of int: statuses in rising order, with 0 for no answer
    GArray *found;         // likewise, of the old server's answers to the variations
    uint64_t variations;
    int64_t elapsed_us; // that the old server took to answer them
    Agreement agreement;
    const char *obstacle; // why it could not be varied; or NULL
} Coverage;

// A variation at which the old server hung or ended.
typedef struct {
    const char *operation;
    Span variation;
    Span failure; // such as "gave no answer"
} OldFailure;

typedef struct {
    uint32_t seed;
    uint64_t variations;  // that were asked
    uint64_t waiting;     // that the time did not allow
    uint64_t unconfirmed; // causes that were suspected, and that the time did not allow
    uint64_t unreached;   // recordings that it did not allow
    double search_seconds;
    bool has_new;
    GArray *discoveries;  // of Discovery, the worst first
    GArray *coverage;     // of Coverage
    GArray *old_failures; // of OldFailure
    GPtrArray *saved;     // of char *: the names of the new recordings
} Exploration;

Exploration *exploration_new(void);
void exploration_free(Exploration *exploration);

static inline Discovery *exploration_discovery(const Exploration *exploration, size_t position) {
    return &g_array_index(exploration->discoveries, Discovery, position);
}

// The one whose sequence ends at that index; or NULL.
const Discovery *exploration_find(const Exploration *exploration, uint64_t last_index);

// "allows", "fails", "status", "body" or "headers".
const char *severity_name(Severity severity);

// "unknown", "same", "accepted", "unconfirmed" or "different".
const char *agreement_name(Agreement agreement);
