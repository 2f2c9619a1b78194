// Two documents, from their roots down: what was added, removed or moved, and then each value.
#pragma once

#include "analyse/compare/comparison.h"

// `location` must last until the step ends.
void compare_nodes(Comparison *comparison, const Location *location, const Node *expected,
                   const Node *actual);

// Reports the first byte that differs, if one does.
void compare_bytes(Comparison *comparison, const Location *location, Span expected, Span actual);
