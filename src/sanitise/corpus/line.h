// One line of a corpus to its transaction: the reverse of writer.h.
#pragma once

#include "core/message/transaction.h"

// The caller owns the transaction, which does not point into `line`. NULL with `error` set to the
// cause, for the caller to say where.
Transaction *corpus_parse_line(Span line, GError **error);
