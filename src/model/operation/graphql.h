// As much of GraphQL's grammar as names a request.
#pragma once

#include "core/base/span.h"

// Appends the name of the document's first operation, or else its top-level fields with commas
// between. False, with nothing appended, if the text is no GraphQL.
bool graphql_append_name(GString *out, Span document);
