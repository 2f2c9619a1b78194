// A short secret would turn up by chance in a whole corpus. But the answer to the request that sent
// it may quote it, as in "the password 'hunter2' is too weak".
#pragma once

#include "sanitise/redact/secrets.h"

// Whether it is so like a word or a small number that only an error's quotation counts.
bool short_secret_is_common(Span value);

// Whether the secret, which stands as a word at `at` of `text`, is taken for an echo.
bool short_echo_counts(const Secret *secret, Span text, size_t at, bool in_error);
