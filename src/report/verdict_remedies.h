// What the user can do about one cause: see it again, accept it, or forgive it.
#pragma once

#include "report/verdict_causes.h"

// Appends the command that shows just this cause, if the verdict has a command.
bool cause_append_rerun(GString *out, const Verdict *verdict, const DifferenceCause *cause);

// Of Span, for the caller to free: the lines for the rules file that would forgive it.
GArray *cause_rule_lines(const DifferenceCause *cause);

// Appends the lines for accepted.ini that would hold it. There are none without details.
void cause_append_entries(GString *out, const DifferenceCause *cause);
