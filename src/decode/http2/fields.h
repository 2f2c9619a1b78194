// From HTTP/2's fields to a message's. What breaks the rules is kept, with an anomaly.
#pragma once

#include "core/message/transaction.h"
#include "decode/http1/event.h"

// Moves the pseudo-headers among `message->headers` to their own fields, and `:authority` to the
// front as `host`. One that has no field, such as `:protocol`, stays a header.
void fields_read_head(Transaction *transaction, Message *message, HttpSide sender);

void fields_read_trailers(Transaction *transaction, Headers *trailers, HttpSide sender);
