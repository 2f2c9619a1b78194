// Names a request's endpoint with what the rest of the traffic shows: which ids were issued, and
// which places in a path hold too many different segments to be routes.
#pragma once

#include "analyse/schema/links.h"

typedef struct Routes Routes;

// Valid until the next call of routes_find.
typedef struct {
    Span name;
    const GArray *parameters; // of PathParameter
} RouteMatch;

// `links` must outlive it.
Routes *routes_new(Links *links);
void routes_preview(Routes *routes, const Message *request);
RouteMatch routes_find(Routes *routes, const Transaction *transaction);
void routes_free(Routes *routes);
