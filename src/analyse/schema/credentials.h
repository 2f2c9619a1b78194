// Which headers, parameters and cookies authenticate a request. Redaction has already marked them:
// they are the ones whose value is a placeholder.
#pragma once

#include "analyse/schema/links.h"

enum {
    MAX_CREDENTIALS = 64
};

// A bit for each of `known` that the request carries. New ones are added to `known`, an array of
// Credential, with their names in `arena`.
uint64_t credentials_of(const RoutedTransaction *routed, const Origins *origins, GArray *known,
                        Arena *arena);

// A hash of what a header says of who is asking, or 0 if it says nothing. It leaves aside what
// changes while the user does not: a signature, a CSRF token, and the cookies beside a session's.
uint64_t caller_hash(const Header *header);
