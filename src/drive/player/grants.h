// What one host has issued in place of the recorded values that later requests hold.
#pragma once

#include "drive/player/script.h"

// Each value that the script's requests hold, and the last step that holds it.
typedef struct Wanted Wanted;

Wanted *wanted_new(const Script *script);
void wanted_free(Wanted *wanted);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Wanted, wanted_free)

typedef struct Grants Grants;

// The arguments outlive it. `redactor` learns whatever the host gives for a secret.
Grants *grants_new(const Wanted *wanted, Redactor *redactor);
void grants_free(Grants *grants);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grants, grants_free)

// `answer` is NULL, or has no response, if none came.
void grants_learn(Grants *grants, const Step *step, const Transaction *answer);

// By recorded value. An entry's index is that of the answer that gave its partner; without a
// partner, of the one that failed to.
const IdMap *grants_values(const Grants *grants);

// How the host wrote a cookie's value, quotes and escapes included; or absent.
Span grants_cookie_spelling(const Grants *grants, Span value);

// The short value that the host last gave this cookie in place of `recorded`; else absent.
Span grants_short_cookie(const Grants *grants, Span name, Span recorded);
