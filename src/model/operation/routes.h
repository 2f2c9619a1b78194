// Names a request's endpoint with what the rest of the traffic shows: which segments were issued as
// ids or chosen as names, and which places in a path hold too many different ones to be routes.
#pragma once

#include "model/operation/known_values.h"
#include "model/rules/rules.h"

typedef struct Routes Routes;

// `rules` may be NULL. Both must outlive it.
Routes *routes_new(const Rules *rules, KnownValues *known);

// Bounds its memory: once it knows `most` segments, any other is a parameter.
void routes_limit(Routes *routes, size_t most);

// Each returns a name such as "GET /trade/{id}", which is valid until the next call: by what is
// known so far, or by all that was learnt. The transaction must have a request.
Span routes_learn(Routes *routes, const Transaction *transaction);
Span routes_name(Routes *routes, const Transaction *transaction, bool lists_parameters);

// Of PathParameter: those of the latest routes_name, if it listed them.
const GArray *routes_parameters(const Routes *routes);

void routes_free(Routes *routes);
