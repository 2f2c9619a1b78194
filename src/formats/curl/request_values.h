// What a carrying script sends differently from the recording: a value that an answer issued, a
// secret, or the server's address.
#pragma once

#include "formats/curl/insertions.h"
#include "formats/curl/secret_places.h"
#include "model/flow/candidates.h"

typedef struct {
    const Span *field; // in the request
    Spot spot;
    bool in_body;
    bool is_number;   // of JSON
    bool in_cookie;   // that had no escapes; most servers read one as it stands
    bool is_verbatim; // a whole cookie, which goes back just as it was set

    void *issued; // the caller's; NULL unless an answer gives it
    const SecretPlace *secret;
    Span address; // the variable that holds it
} SentValue;

bool candidate_is_cookie(const Candidate *candidate);

SentValue sent_value_of_candidate(const Candidate *sent, bool was_set_as_cookie);
SentValue sent_value_of_secret(const SecretPlace *place);

// Adds the Host header, and each URL that names the server which was recorded.
void sent_values_add_addresses(GArray *values, Transaction *transaction);

// Puts them in order. Of those that overlap, the first wins, then the widest, then the last added.
void sent_values_drop_overlaps(GArray *values);

static inline Span sent_value_bytes(const SentValue *value) {
    return span_slice(*value->field, value->spot.offset, value->spot.offset + value->spot.length);
}

Insertion sent_value_insertion(const SentValue *value, Span variable, Arena *arena);
