// Follows values from the responses that issue them to the requests that send them back.
#pragma once

#include "analyse/schema/model.h"
#include "model/operation/operations.h"

typedef struct Links Links;

// One transaction, and what is known of it.
typedef struct {
    Transaction *transaction;
    uint64_t index;
    const Endpoint *endpoint;
    const GArray *parameters; // of PathParameter
} ShapedExchange;

// `names` must outlive it.
Links *links_new(HeaderNames *names);

// The first reading.
void links_preview(Links *links, Transaction *transaction);

// The second.
void links_add(Links *links, const ShapedExchange *exchange);

// Whether a response so far has issued this placeholder.
bool links_issued(const Links *links, Span placeholder);

// Of Link. The Links own it.
const GPtrArray *links_found(const Links *links);

void links_free(Links *links);
