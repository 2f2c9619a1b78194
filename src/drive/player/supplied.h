// The secrets that only the client knew, which the user supplies for a corpus's placeholders.
#pragma once

#include "drive/player/script.h"

typedef struct Supplied Supplied;

// `flags` is the values of --secret, ending with NULL, or is NULL. The environment is read too.
// Warns of what is missing and of what is not needed, and teaches `redactor` the secrets.
Supplied *supplied_new(const Script *script, char *const *flags, Redactor *redactor,
                       GError **error);

void supplied_free(Supplied *supplied);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Supplied, supplied_free)

// Absent if there is none.
Span supplied_for(const Supplied *supplied, Span placeholder);

// A set of Span, which `supplied` owns.
GHashTable *supplied_values(const Supplied *supplied);

// What the user gave last under this name; else absent.
Span supplied_by_name(const Supplied *supplied, Span name);
