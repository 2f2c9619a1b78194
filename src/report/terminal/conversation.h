// A transaction's messages as a conversation, for a person to read.
#pragma once

#include "core/message/transaction.h"
#include "report/terminal/printer.h"

void print_conversation(Printer *printer, const Transaction *transaction);
