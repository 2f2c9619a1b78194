// The bytes of a request, after some of its values may have been changed.
#pragma once

#include "core/message/transaction.h"

// `edited` is a transaction_borrow's request, or the recorded request itself. Wire bytes are kept
// wherever they are known and unchanged; the rest is rebuilt, with a length that is true. The
// result lives in `arena`, or is the recorded wire.
Span request_bytes(Arena *arena, const Transaction *transaction, const Message *edited);

// The length of the head, with its empty line; all of `wire` if it has none.
size_t request_head_length(Span wire);
