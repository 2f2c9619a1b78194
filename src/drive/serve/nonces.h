// Tells the values that a client makes up afresh for each request.
#pragma once

#include "drive/serve/served.h"

// By its name, whatever it looks like: `nonce`, `_`, X-Request-Id, or one that the user ignores.
bool value_is_named_nonce(const Served *served, const RequestValue *value);

// Whether it is a header such as Authorization or X-Api-Key, which the recorded client kept the
// same.
bool value_is_api_key(const Served *served, const RequestValue *value);

// Whether it is the number of a call, as JSON-RPC's `id` is.
bool value_is_call_id(const RequestValue *value);

// Whether it names a thing, such as an order, and not the client or its request.
bool value_is_id_of_thing(const RequestValue *value);

// Takes off the words that both begin and end with: ord-4f2a and ord-91c7 become 4f2a and 91c7.
void words_trim_common(Span *a, Span *b);

// Whether the client made up `recorded`, which is all or a word of the step's value, and could have
// made up `live` too.
bool words_are_nonces(const Served *served, const ServedStep *step, const RequestValue *value,
                      Span recorded, Span live);
