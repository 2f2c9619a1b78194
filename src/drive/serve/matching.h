// How like a recorded request a live one is. docs/serve.md says what stops a match and what only
// counts against one.
#pragma once

#include "drive/serve/clients.h"
#include "drive/serve/clocks.h"

enum {
    // What a difference adds to the distance. Any number of values count for less than one
    // operation.
    FAR_VALUE = 1,
    FAR_ID = 16,
    FAR_METHOD = 1024,
    FAR_OPERATION = 2048
};

// The number that a client gave its call, and expects back at the same place in the answer.
typedef struct {
    Span name;
    Span recorded; // these two as written
    Span own;
} CallId;

typedef struct {
    Served *served;
    const Clients *clients;
    ServedClient *client; // may be NULL, unless it binds
    const ServedStep *step;
    const Transaction *live;
    MessageTime message_time;
    int64_t now_us;
    bool counts_all; // differences, for a miss; otherwise the first is the end
    // With these, the client's values are bound to the recorded ones:
    Arena *arena;
    GArray *call_ids; // of CallId
} Matching;

typedef struct {
    unsigned distance;     // 0 for a match
    unsigned doubts;       // signs that it is another's request, or another kind of it
    unsigned minor_doubts; // those that count for less than the history does
    unsigned hints;        // weaker still
    bool has_other_key;    // than the client has used for the recorded API key
    // The difference that counts most. One of the two may be NULL.
    const RequestValue *recorded;
    const RequestValue *live;
} Likeness;

// `recorded` is the step's, or one of its messages'.
Likeness values_match(const Matching *matching, const RequestValues *recorded,
                      const RequestValues *live);
