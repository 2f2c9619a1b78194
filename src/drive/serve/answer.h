// A recorded answer as one client is to get it: with its values, its time and its address.
#pragma once

#include "drive/serve/matching.h"

// It borrows all of these.
typedef struct {
    Served *served;
    Clients *clients;
    ServedClient *client;
    ServedStep *step; // which has a response
    const Transaction *live;
    const GArray *call_ids; // of CallId
    bool is_tls;
    bool has_upstream;
} Answering;

// The results live in `arena` or in the step. The response's `body` is as it travels, and is empty
// in a conversation.
Message answer_response(const Answering *answering, Arena *arena);
Headers answer_trailers(const Answering *answering, Arena *arena);
Span answer_message(const Answering *answering, Arena *arena, size_t position);

// The field's bytes with the value that `bindings` has for each variable, in `arena`.
Span field_with_variables(Arena *arena, const Transaction *transaction, const Field *field,
                          const Bindings *bindings);
