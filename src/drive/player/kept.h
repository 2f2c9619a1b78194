// What is kept of a transaction for comparing it later.
#pragma once

#include "core/message/stored.h"

// A compressed stream that was left is withheld, since it has no end. This puts in what came of it.
// It needs the response's wire bytes.
void transaction_read_cut_body(Transaction *transaction, size_t limit);

// Whether sanitising a transaction_borrow of `original` took nothing from it but its wire bytes.
bool transaction_is_as_captured(const Transaction *sanitised, const Transaction *original);

// Drops what no comparison needs, such as the response's wire bytes unless they hold something that
// was not read.
void transaction_trim(Transaction *transaction);

// Trims and stores it.
void transaction_keep(Store *store, size_t number, Transaction *transaction);
