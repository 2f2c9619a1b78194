// A body for a person to read: JSON and Protocol Buffers indented, text by line, anything else in
// hex.
#pragma once

#include "decode/values/field.h"
#include "report/terminal/printer.h"

// `message` is the transaction's request or response, as `role` says, and has a body.
void print_body(Printer *printer, const Transaction *transaction, const Message *message,
                Role role);

// Of one of its stream's messages.
void print_message_body(Printer *printer, const Transaction *transaction, size_t position);
