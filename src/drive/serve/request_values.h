// A request or a message as a sorted list of values, in which the order of keys and parameters and
// the spelling of escapes no longer show.
#pragma once

#include "core/message/transaction.h"
#include "decode/document/node.h"

typedef enum {
    IN_METHOD,
    IN_PATH,
    IN_QUERY,
    IN_BODY,
    IN_HEADER, // these two seldom stop a match
    IN_COOKIE
} RequestPart;

typedef struct {
    RequestPart part;
    Span place;       // tells it from the others of its part, unless it repeats: "3", "page",
                      // "/items/0/id"
    Span name;        // the nearest; may be absent
    Span text;        // unescaped; a secret number's is its placeholder
    const Node *node; // in a body
    uint32_t order;
} RequestValue;

// They point into the transaction and the arena.
typedef struct {
    RequestValue *items; // by part and then by place
    size_t count;
    bool lacks_body; // it is withheld
} RequestValues;

// `with_body` is false for a request whose messages are matched one by one.
RequestValues request_values(Arena *arena, const Transaction *transaction, bool with_body,
                             size_t limit);
RequestValues message_values(Arena *arena, const Transaction *transaction, size_t position,
                             size_t limit);

// Orders by part and place alone.
int request_values_compare(const RequestValue *a, const RequestValue *b);

// For a person: "body /amount", "query page", "path segment 3".
Span request_value_label(Arena *arena, const RequestValue *value);
