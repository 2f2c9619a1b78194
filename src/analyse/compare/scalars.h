// Two strings, numbers or keys: whole, or word by word.
#pragma once

#include "analyse/compare/comparison.h"

// The nodes are alike. At a key's location it is their names that are compared.
void compare_scalars(Comparison *comparison, const Location *location, const Node *expected,
                     const Node *actual);

// Ends a step: makes the checks that waited for a value further on in it.
void compare_postponed(Comparison *comparison);
