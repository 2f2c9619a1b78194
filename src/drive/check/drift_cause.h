// Why the old server may have drifted: a missing secret, leftover state, or a value that was not
// carried.
#pragma once

#include "analyse/compare/verdict.h"
#include "model/flow/recording.h"
#include "sanitise/redact/redactor.h"

// Gives the first difference of each step that drifted by itself the request as it was sent, the
// answer, and for the first of them the likeliest cause.
void drift_explain(Verdict *drift, const Recording *recording, const Run *run, Redactor *redactor,
                   bool has_aws_key);

// Without an old server nothing drifts, and a missing secret shows as another status of the new
// one. Gives each such difference the same three texts. The outcomes must still be by position.
void drift_explain_missing_secrets(Verdict *verdict, const Recording *recording, const Run *run,
                                   Redactor *redactor, bool has_aws_key);
