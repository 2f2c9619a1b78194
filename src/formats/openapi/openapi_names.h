// Identifiers for an OpenAPI document, made from captured text.
#pragma once

#include "core/base/span.h"

// Those given out in one scope.
typedef GHashTable Identifiers;
Identifiers *identifiers_new(void);

// "GET /trade/{id}" gives getTradeById, and "X-UT-SID" gives xUtSid. One that is taken gets a
// number. The Identifiers own the result.
const char *identifier_from(Identifiers *taken, Span text);
