// An answer as documents: one for each of its parts.
#pragma once

#include "core/message/transaction.h"
#include "model/flow/location.h"

#define WHERE_BODY SPAN("response.body")

typedef enum {
    ANSWER_HEADERS,
    ANSWER_BODY,
    ANSWER_TRAILERS,
    ANSWER_INTERIM // and one more for each further interim response
} AnswerPart;

// Such as "response.headers".
Span answer_where(Arena *arena, size_t part);

// NULL for a part that the transaction does not hold whole. With `lines`, the body is the first so
// many whole lines or events, as far as a client heard a stream; else give ALL_LINES.
#define ALL_LINES SIZE_MAX
Node *answer_parse(Arena *arena, const Transaction *transaction, size_t part, size_t lines,
                   size_t limit);

// Its Content-Length, if it has one, is then a value like any other.
static inline bool response_is_bodiless(const Message *response) {
    return response->framing == FRAMING_NONE && !response->body.len;
}

// Gives each secret number of a recorded document its placeholder as its text.
void answer_name_secret_numbers(Arena *arena, Node *node);

// The `lines` for the answers to a step. A stream that the recorded client left is compared as far
// as it heard. `answers` may hold NULL.
size_t answer_lines_heard(const Transaction *recorded, Transaction *const *answers, size_t count);

// Whether both have the same bytes in that part, so that it need not be parsed.
bool answers_agree(const Transaction *a, const Transaction *b, size_t part);

// Whether nothing but the status is worth comparing: an error page has nothing to say about the
// answer that it replaced.
bool answers_are_unrelated(const Message *a, const Message *b);

// Of bytes that follow a whole response. Rules name it as they do a header.
const Location *location_of_surplus(void);

// Whether it is a header such as ETag, which changes with the bytes of the body.
bool location_is_digest(const Location *location);
