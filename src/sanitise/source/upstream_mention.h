// Whether a response names the upstream's own address, which may send the client round the
// recorder.
#pragma once

#include "core/message/transaction.h"

// Searches the headers, and the body as it stands: one that is still compressed hides it.
bool mentions_upstream(const Transaction *transaction);
