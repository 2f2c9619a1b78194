// Chooses the step that answers a request. Of those that match, it is the one whose history is most
// like the client's: the same writes came before it.
#pragma once

#include "drive/serve/matching.h"

enum {
    MATCHES_EACH_WAY = 32 // from the client's place, that are tried
};

typedef struct {
    Served *served;
    Clients *clients;
    const Transaction *live;
    RequestValues values;
    bool is_websocket;
    int64_t now_us;
} Question;

typedef struct {
    ServedStep *step;
    Likeness likeness;
    uint32_t missing; // writes that came before it, and that the client has not made
    uint32_t history; // those that it has yet to come to, and its own that came after
    bool is_played;
    bool is_elsewhere; // in another capture than the client's latest step
} Choice;

// Fills `choices` with each Choice that matches, the best first. `client` may be NULL.
void choices_find(const Question *question, ServedClient *client, GArray *choices);

// Plays the first, and binds the client's values to the recorded ones. `call_ids` is of CallId, and
// their text goes into `arena`.
void choices_play(const Question *question, ServedClient *client, const GArray *choices,
                  Arena *arena, GArray *call_ids);

// For a request that matches none. Its step is NULL if there is none at all.
Choice choice_nearest(const Question *question, ServedClient *client);

// For one that matches none: a write of the same operation and path, with other values. Its step
// is NULL if there is none.
Choice choice_similar_write(const Question *question, ServedClient *client);
