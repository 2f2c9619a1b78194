// Where a sanitised request had its secrets, and how a value is written at each place.
#pragma once

#include "decode/values/walk.h"

typedef struct {
    const Redaction *record;
    Span name; // of the header, key or parameter that it is the value of; else absent
    Escapings escapings;
} SecretPlace;

typedef struct {
    GHashTable *by_field; // from a field's `const Span *` to a GArray of SecretPlace, in order
    GPtrArray *lists;     // the same arrays, in the request's order
} SecretPlaces;

// The places last as long as the transaction. A record that does not fit its field is left out.
SecretPlaces secret_places_find(Transaction *transaction);

// `field` points into the request. NULL if it holds no secret.
const GArray *secret_places_in(const SecretPlaces *places, const Span *field);

void secret_places_clear(SecretPlaces *places);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SecretPlaces, secret_places_clear)
