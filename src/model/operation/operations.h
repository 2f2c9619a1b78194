// Which operation a request is: an endpoint such as "GET /trade/{id}", and the action inside it
// where one endpoint serves several, as with RPC, GraphQL and SOAP. docs/shapes.md has the rules.
//
// Show it every sanitised transaction in order, and then ask about any, in any order. It keeps and
// changes none of them. One thread at a time.
#pragma once

#include "model/operation/routes.h"

typedef struct Operations Operations;

// `rules` may be NULL, and must outlive it.
Operations *operations_new(const Rules *rules);

// For traffic without an end; see routes_limit.
void operations_limit(Operations *operations, size_t most);

// For a source whose requests have all been read: `pieces` has the hash of each piece of their
// paths that may be a parameter, and outlives this. An answer's other values are then passed over.
void operations_expect(Operations *operations, const HashFilter *pieces);

void operations_learn(Operations *operations, Transaction *transaction);

// The same, with a list that holds at least the expected candidates; or absent.
void operations_learn_listed(Operations *operations, Transaction *transaction, Span answer_list);

// Appends the endpoint, and the action, such as "balance" or "?tagging", if there is one. Both are
// printable ASCII, with no space but the one after the method. `action` may be NULL. Nothing for a
// transaction without a request.
void operations_name(Operations *operations, Transaction *transaction, GString *endpoint,
                     GString *action);

typedef struct {
    const char *endpoint;
    const char *operation; // the endpoint, and then a space and the action if there is one
} OperationNames;

// The same names as interned strings, without parameters. The transaction must have a request.
OperationNames operations_intern(Operations *operations, Transaction *transaction);

// Of PathParameter: those of the latest operations_name, and valid until the next.
const GArray *operations_parameters(const Operations *operations);

void operations_free(Operations *operations);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Operations, operations_free)
