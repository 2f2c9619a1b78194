// What is kept of a transaction for comparing it later.
#pragma once

#include "core/message/stored.h"

// A compressed stream that was left is withheld, since it has no end. This puts in what came of it.
// It needs the response's wire bytes.
void transaction_read_cut_body(Transaction *transaction, size_t limit);

// Stores it, without the response's wire bytes unless they hold something that was not read.
void transaction_keep(Store *store, size_t number, Transaction *transaction);
