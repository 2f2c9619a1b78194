// Follows values from the responses that issue them to the requests that send them back.
#pragma once

#include "analyse/schema/model.h"

typedef struct Links Links;

// One parameter of a request's path.
typedef struct {
    Span name;
    Span value;  // unescaped
    Span before; // the path up to it
} PathParameter;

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

// The second: ask about the path's segments, and then add the exchange. `among_ids` says that ids
// have stood in this segment's place.
bool links_issued_as_id(Links *links, Span segment, Span before, bool among_ids);
void links_add(Links *links, const ShapedExchange *exchange);

// Whether a response so far has issued this placeholder.
bool links_issued(const Links *links, Span placeholder);

// Of Link. The Links own it.
const GPtrArray *links_found(const Links *links);

void links_free(Links *links);
