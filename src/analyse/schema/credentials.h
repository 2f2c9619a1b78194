// Which headers, parameters and cookies authenticate a request. Redaction has already marked them:
// they are the ones whose value is a placeholder.
#pragma once

#include "analyse/schema/links.h"

enum {
    MAX_CREDENTIALS = 64
};

// Those that the requests so far have carried.
typedef struct {
    GArray *known; // of Credential
    Arena names;
    SeenFields without_secrets;
} Credentials;

Credentials *credentials_new(void);
void credentials_free(Credentials *credentials);

// A bit for each of the known ones that the request carries. New ones are added to those.
uint64_t credentials_of(Credentials *credentials, const RoutedTransaction *routed,
                        const Origins *origins);

// A hash of what a header says of who is asking, or 0 if it says nothing. It leaves aside what
// changes while the user does not: a signature, a CSRF token, and the cookies beside a session's.
uint64_t caller_hash(const Header *header);
