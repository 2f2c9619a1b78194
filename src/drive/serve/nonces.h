// Tells the values that a client makes up afresh for each request.
#pragma once

#include "drive/serve/served.h"

// By its name, whatever it looks like: `nonce`, `_`, X-Request-Id, or one that the user ignores.
bool value_is_named_nonce(const Served *served, const RequestValue *value);

// Whether it is the number of a call, as JSON-RPC's `id` is.
bool value_is_call_id(const RequestValue *value);

// Whether `recorded`, which is all or a word of the step's value, came from the client's random
// generator, and `live` could have too.
bool words_are_nonces(const Served *served, const ServedStep *step, const RequestValue *value,
                      Span recorded, Span live);
