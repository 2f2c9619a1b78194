// The audit's checks; private to audit/.
#pragma once

#include "sanitise/audit/baseline_texts.h"

// What the rules missed. Adds the corpus's lines to `lines`.
bool check_contents(Audit *audit, GivenSearch *given, uint64_t *lines, GError **error);

// Whether a fresh extract gives these lines.
bool check_against_captures(Audit *audit, BaselineTexts *baseline, GError **error);

// Whether git or other users have the captures or secrets.env.
void check_file_permissions(Audit *audit);
