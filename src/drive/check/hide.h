// Takes secrets out of what a report shows: the recording's, and those that a host issued afresh.
#pragma once

#include "analyse/compare/verdict.h"
#include "drive/player/binder.h"
#include "model/flow/recording.h"
#include "sanitise/redact/redactor.h"

// Teaches the redactor a run's secrets: by their names, and by standing where recorded ones did.
void hide_learn_secrets(Redactor *redactor, const Recording *recording, const Run *run,
                        size_t limit);

// The same for one step after another, with a binder that has the redactor, bindings of its own and
// no script. It may empty the answer's body.
void hide_learn_of_step(const Binder *binder, uint64_t index, Transaction *recorded,
                        Transaction *answer);

// `text` with HIDDEN for each secret, in `arena` unless it is unchanged.
Span hide_in_text(Arena *arena, Redactor *redactor, Span text);

// The same with a wildcard for each, in `arena`.
Span hide_in_rule(Arena *arena, Redactor *redactor, Span text);

// Of just its two values, whole.
void hide_in_values(Arena *arena, Redactor *redactor, Difference *difference);

// Also cuts long values short.
void hide_in_verdict(Verdict *verdict, Redactor *redactor);

// Of the invariants and the samples. The redactor must have learnt the secrets of every sample.
void hide_in_traces(Verdict *verdict, Redactor *redactor);

// Gives each outcome both its transactions, sanitised.
void hide_keep_transactions(Verdict *verdict, Redactor *redactor, const Run *expected,
                            bool is_sanitised, const Run *actual);

// The caller owns it. NULL if the request was not sent.
Transaction *hide_in_transaction(Redactor *redactor, const Run *run, size_t position,
                                 bool is_sanitised);
