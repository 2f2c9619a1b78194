// Holds differences against accepted.ini, and makes entries of those that are left.
#pragma once

#include "analyse/compare/verdict.h"
#include "model/rules/accepted.h"
#include "sanitise/redact/redactor.h"

// These two take one recording's verdicts, before their secrets are hidden. The redactor must have
// learnt the secrets of their runs.

// Moves what the file holds to `accepted`, and notes which entries fired.
void accept_known(AcceptedFile *file, Verdict *verdict, Redactor *redactor);

// Sets the patterns of each difference, with holes where the `others` have another value.
void accept_prepare(Verdict *verdict, Verdict *const *others, size_t count, Redactor *redactor);

// These two take the whole check's verdict. `is_whole` says that every step was judged, so that an
// entry that did not fire is out of date.

// Writes its differences to the file, and moves them to `accepted`.
bool accept_all(AcceptedFile *file, Verdict *verdict, bool is_whole, GError **error);

// Fills `unused_entries`.
void accept_list_unused(const AcceptedFile *file, Verdict *verdict);
