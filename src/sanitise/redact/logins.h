// A method whose answer holds what clients then send as a credential is a login, whatever its name.
// That matters where its request has no names either, as in Protocol Buffers.
#pragma once

#include "core/message/transaction.h"
#include "sanitise/redact/secrets.h"

// Zeroed, it is ready for the first pass.
typedef struct {
    bool has_calls;          // some transaction could be such a login
    bool has_new_credential; // in this pass
} Logins;

void logins_note_credential(Logins *logins, Secret *secret);

// Whether it is a call with one request, whose answer holds a credential that the request did not.
bool logins_issues_credential(Logins *logins, const Secrets *secrets,
                              const Transaction *transaction);

// Call at the end of a pass. A credential is sent after the login that gave it.
bool logins_want_another_pass(Logins *logins);
