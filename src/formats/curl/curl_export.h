// A POSIX shell script with one curl command for each request. Captured text reaches the shell only
// through shell.h, and reaches curl only where curl reads no @file, glob or option in it.
#pragma once

#include "core/base/output.h"
#include "formats/common/selection.h"

// The caller commits the output. `error` must not be NULL.
bool export_curl(Selection *selection, Output *output, GError **error);

// The same, for a script that takes tokens and ids from the answers that it gets.
bool export_curl_carrying(Selection *selection, const Rules *rules, Output *output, GError **error);

// A whole script that carries values, for these sanitised transactions, each with a request.
// `title` is a line of untrusted text for its first comment. `rules` may be NULL.
// A sequence alone does not show that its only password is the second of secrets.env, or a wrong
// one. So `recorded_secrets`, unless it is NULL, has a RecordedSecret for each placeholder that is
// known. One without a variable was made up, and its value goes into the script.
void curl_append_sequence(GString *out, Transaction *const *transactions, size_t count,
                          const Rules *rules, Span title, GHashTable *recorded_secrets);
