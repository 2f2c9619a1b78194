// Names for the secrets of a corpus, and their values as the user gives them.
#pragma once

#include "drive/player/script.h"

#define AWS_SECRET_VARIABLE "AWS_SECRET_KEY"
// After the variable of a JWT that the server issued: its header and payload.
#define CLAIMS_SUFFIX "_CLAIMS"

// Gives each secret its name and its variable: PASSWORD for the first of that name, then
// PASSWORD_2. What the client chose comes first. In a split corpus each recording counts for
// itself, and its name goes in front. Returns them in that order, for the caller to free.
GPtrArray *secrets_name(Script *script, GError **error);

// `given` is of GivenSecret, and outlives the scripts. Teaches their redactors every value, and
// warns of what is missing, and of each --secret that none of them needs.
void secrets_supply(Script *const *scripts, size_t count, const GArray *given);

// The key for AWS SigV4; absent if none is given.
Span secrets_aws_key(const GArray *given);
