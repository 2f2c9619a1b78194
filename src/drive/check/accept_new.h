// `check --accept`: makes entries of the differences that accepted.ini does not hold yet.
#pragma once

#include "analyse/compare/verdict.h"
#include "model/rules/accepted.h"
#include "sanitise/redact/redactor.h"

// Sets the patterns of each difference, with holes where the `others` have another value. It takes
// one recording's verdicts before their secrets are hidden, and a redactor that has learnt those.
void accept_prepare(Verdict *verdict, Verdict *const *others, size_t count, Redactor *redactor);

// Writes the whole check's differences to the file, and moves them to `accepted`. `is_whole` says
// that every step was judged, so that an entry that did not fire is out of date.
bool accept_all(AcceptedFile *file, Verdict *verdict, bool is_whole, GError **error);

// Gives each difference of the whole check the entry that accept_all would write for it.
void accept_offer(Verdict *verdict);
