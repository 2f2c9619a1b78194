// The bytes of a request, after some of its values may have been changed.
#pragma once

#include "core/message/transaction.h"

// The edited request's body as it will travel, compressed if its headers say so.
Span request_content(Arena *arena, const Message *recorded, const Message *edited);

// Makes Content-Length true now, for a signature that covers it. request_bytes does so anyway.
void request_set_length(Arena *arena, Message *edited, Span content);

// `edited` is a transaction_borrow's request, or the recorded request itself. Wire bytes are kept
// wherever they are known and unchanged; the rest is rebuilt, with a length that is true. The
// result lives in `arena`, or is the recorded wire. A request of HTTP/2 is given as HTTP/1.1.
Span request_bytes(Arena *arena, const Transaction *transaction, const Message *edited,
                   Span content);

// The same, for a request from a capture that goes as it was recorded.
Span request_unchanged(Arena *arena, const Transaction *transaction);

// The length of the head, with its empty line; all of `wire` if it has none.
size_t request_head_length(Span wire);
