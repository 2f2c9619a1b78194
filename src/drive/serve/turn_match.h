// Finds the recorded message that a client's live one stands for.
#pragma once

#include "drive/serve/choice.h"

typedef struct {
    Served *served;
    const Clients *clients;
    ServedClient *client;
    const Transaction *live;
    size_t message;         // of the live ones
    const GArray *choices;  // of Choice: the conversations to look in
    const ServedStep *step; // the one that is being played
    size_t next;            // of its messages
} TurnQuestion;

typedef struct {
    Choice choice; // with a distance, it is only the nearest; its step is NULL if there is none
    size_t position;
} TurnMatch;

// Whether it is a client's message that the answers after it wait for.
bool message_is_awaited(const StreamMessage *message);

// The one that is due comes first, then those nearest to it. A match binds the client's values as
// choices_play does. `scratch` keeps what the likeness points to, and `arena` the calls' ids.
TurnMatch turn_match(const TurnQuestion *question, Arena *scratch, Arena *arena, GArray *call_ids);
