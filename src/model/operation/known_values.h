// The values that the traffic so far has shown to stand for things: ids that answers gave, and
// names that requests chose. Only hashes are kept, of the latest half million or more.
#pragma once

#include "model/flow/candidate_list.h"
#include "model/flow/hash_filter.h"

typedef struct KnownValues KnownValues;

typedef enum {
    KNOWN_ISSUED_ID,
    KNOWN_ISSUED_NAME, // of one thing, as in {"job": "blue"} or {"job": {"name": "blue"}}
    KNOWN_IN_PATH,     // before any answer gave it
    KNOWN_CHOSEN,      // as a name, by a request that succeeded
    KNOWN_USER,        // a user's name, from either side
    KNOWN_NEW_USER     // the same, from the request that made the user
} KnownAs;

// How the segments of one place in a path are looked up.
typedef struct {
    Meaning meaning;
    bool is_first;
    bool in_collection; // it follows a plural
    bool takes_ids;     // an issued id has stood here
} SegmentContext;

KnownValues *known_values_new(void);

// Promises that only texts with these hashes will be asked about. No others are kept from answers
// then, and so nothing needs to be forgotten. The filter must outlive it.
void known_values_expect(KnownValues *known, const HashFilter *asked);

// It needs no parameters.
void known_values_learn(KnownValues *known, const RoutedTransaction *routed);

// For a name that a request chose by its target.
void known_values_add_chosen(KnownValues *known, Span name, const Meaning *meaning);

bool meaning_is_of_users(const Meaning *meaning);

// Whether an answer gave this unescaped segment as an id. If none did, it is remembered as a route.
bool known_values_issued(KnownValues *known, Span segment, const SegmentContext *context);

// With a `meaning`, it must have been known under one of its words.
bool known_values_has(const KnownValues *known, KnownAs kind, Span text, const Meaning *meaning);

void known_values_free(KnownValues *known);
