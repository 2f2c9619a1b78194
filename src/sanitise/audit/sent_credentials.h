// Follows the random values that a server issues, to tell those that a client sends back in a
// header. That takes a visit to every value of every answer, and most corpora have no such header
// left. So it begins only at the first line that has one, by reading the earlier lines again.
#pragma once

#include "sanitise/audit/audit.h"
#include "sanitise/redact/clean.h"
#include "sanitise/redact/issued.h"

// Whether a header of its request has a value that a server could have issued as a credential.
// `clean` is for it alone, from call to call.
bool may_send_credential(CleanFields *clean, Transaction *transaction);

// What the corpus has issued before `line`. NULL with `error` set.
Issued *issued_before(const Audit *audit, uint64_t line, GError **error);
