// A value may turn out to be a secret only when a later request uses it, which is too late for a
// cause that has been printed. So a shadow's reports also hide every word that looks random.
#pragma once

#include "analyse/compare/verdict.h"
#include "sanitise/redact/redactor.h"

// Both take a verdict that has been through hide_in_verdict.
void unnamed_hide_in_texts(Verdict *verdict, Redactor *redactor);

// A word becomes as many asterisks, so that offsets stay right.
void unnamed_hide_in_transactions(Verdict *verdict, Redactor *redactor);
