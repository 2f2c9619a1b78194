// Says of one value what it was held to, and on which samples that rests.
#pragma once

#include "analyse/compare/values.h"

// Sets the mark's invariant and samples. `whole` is the location of the value's string.
void explain_value(Comparison *comparison, Mark *mark, const Location *whole, ValuePair pair);
