// A transaction as one line of the corpus. docs/corpus-format.md is the specification.
#pragma once

#include "message/transaction.h"

enum {
    CORPUS_VERSION = 1
};

// Appends the line and its newline. Thread-safe. Message.wire is never written.
void corpus_append_line(GString *out, const Transaction *transaction);
