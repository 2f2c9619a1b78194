// A transaction in a Store, once it is decoded and decompressed.
#pragma once

#include "core/base/store.h"
#include "core/message/transaction.h"

void transaction_store(Store *store, size_t number, const Transaction *transaction);

// The caller owns it, and may grow its lists only in a transaction_borrow. NULL if there is none.
Transaction *transaction_load(const Store *store, size_t number);
