// From HTTP/2's fields to a message's. What breaks the rules is kept, with an anomaly.
#pragma once

#include "core/message/transaction.h"
#include "decode/http1/event.h"

typedef struct {
    Headers list;
    Span text; // that holds all their names and values
} BlockFields;

// Makes them the message's headers. Moves the pseudo-headers to their own fields, and `:authority`
// to the front as `host`. One that has no field, such as `:protocol`, stays a header.
void fields_read_head(Transaction *transaction, Message *message, BlockFields fields,
                      HttpSide sender);

Headers fields_read_trailers(Transaction *transaction, BlockFields fields, HttpSide sender);
