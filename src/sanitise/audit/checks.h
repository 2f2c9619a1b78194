// The audit's three checks; private to audit/.
#pragma once

#include "sanitise/audit/audit.h"

// What the rules missed. Adds the corpus's lines to `lines`.
bool check_contents(Audit *audit, uint64_t *lines, GError **error);

// Whether a fresh extract gives these lines.
bool check_against_captures(Audit *audit, GError **error);

// Whether git or other users have the captures.
void check_file_permissions(Audit *audit);
