// Binary content in which no name can be read, so that extract and audit must warn of it.
#pragma once

#include "core/message/transaction.h"

typedef enum {
    UNPARSED_MESSAGES = 1, // of a WebSocket
    UNPARSED_REQUEST_BODY = 2
} Unparsed;

// The kinds that it has, as bits.
unsigned unparsed_in(const Transaction *transaction);

// Takes one off `kinds`, which is not 0, and gives its caution.
const char *unparsed_take_caution(unsigned *kinds);
