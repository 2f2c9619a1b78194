// A corpus line that is safe to show.
#pragma once

#include "message/transaction.h"

// The same JSON as the corpus holds. The control characters that JSON allows in a string, such as
// U+009B and the direction overrides, are escaped too.
void json_line_append(GString *out, const Transaction *transaction);
