// The secrets that the user gives: with --secret, in the environment, or in DIR/secrets.env.
#pragma once

#include "core/base/arena.h"

typedef enum {
    GIVEN_BY_FLAG,
    GIVEN_BY_ENVIRONMENT,
    GIVEN_BY_FILE
} GivenFrom;

typedef struct {
    Span name;     // as it was typed, without OFCAP_SECRET_
    Span variable; // what follows OFCAP_SECRET_: X-UT-SID gives X_UT_SID
    Span value;
    GivenFrom from;
} GivenSecret;

// An array of GivenSecret for the caller to free, in the order of GivenFrom and then as written. A
// name may repeat. `arena` owns the spans, and each is followed by a NUL. `flags` are NAME=VALUE
// and may be NULL. The file need not exist. No error quotes a value.
GArray *given_secrets_read(Arena *arena, const char *dir, char *const *flags, GError **error);

// Appends a line of secrets.env, which given_secrets_read and a POSIX shell both read as `value`.
void given_secret_append_line(GString *out, Span variable, Span value);
