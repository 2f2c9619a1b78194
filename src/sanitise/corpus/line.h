// One line of a corpus to its transaction: the reverse of writer.h.
#pragma once

#include "core/message/transaction.h"

// The caller owns the transaction, which does not point into `line`. NULL with `error` set to the
// cause, for the caller to say where.
Transaction *corpus_parse_line(Span line, GError **error);

// The same. If the line is of modest size, and just what the writer would make of the transaction,
// `kept` becomes a copy of it in the transaction's arena; else absent.
Transaction *corpus_parse_and_keep_line(Span line, Span *kept, GError **error);
