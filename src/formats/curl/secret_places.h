// Where a sanitised request had its secrets, and how a value is written at each place.
#pragma once

#include "core/message/transaction.h"
#include "decode/values/layer.h"

typedef struct {
    const Redaction *record;
    const Span *field; // in the request
    Span name;         // of the header, key or parameter that it is the value of; else absent
    Escapings escapings;
    bool is_basic; // it is the base64 of Basic credentials
} SecretPlace;

// Of SecretPlace, in the request's order, for the caller to free before the transaction. A record
// that does not fit its field is left out.
GArray *secret_places_find(Transaction *transaction);

// The layers of the record's spelling that are not among `known`, such as the percent signs of a
// token in a plain header. `record` may be NULL.
Escapings escapings_beyond(const Redaction *record, Escapings known);

// The script's command that writes one layer of a value which was spelt so.
const char *secret_filter(Escaping escaping, Span spelling);
