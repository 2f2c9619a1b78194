// A digest of a redacted body would let anyone test guesses at the secret, so it goes too.
#pragma once

#include "decode/values/field.h"
#include "sanitise/redact/secrets.h"

// The part of this field that is a digest of its message's body, or absent.
Span digest_in(const Field *field);

// The entity tag that a conditional request sends back first, or absent.
Span digest_sent_back(const Field *field);

// Notes the digest of a redacted body. It echoes only if it is a hash, and not a revision number.
void digest_learn(Secrets *secrets, Span digest);
