// One whole transaction for a person to read, as `show` prints it.
#pragma once

#include "core/message/transaction.h"
#include "report/terminal/printer.h"

void print_exchange(Printer *printer, const Transaction *transaction, uint64_t index);
