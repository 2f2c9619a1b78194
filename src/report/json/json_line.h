// A corpus line that is safe to show.
#pragma once

#include "core/message/transaction.h"

// `as_read` is the transaction's line in a corpus, or absent. The control characters that JSON
// allows in a string, such as U+009B and the direction overrides, are escaped.
void json_line_append(GString *out, const Transaction *transaction, Span as_read);
