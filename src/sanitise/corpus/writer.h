// A transaction as one line of the corpus. docs/corpus-format.md is the specification.
#pragma once

#include "core/base/output.h"
#include "core/message/transaction.h"

enum {
    CORPUS_VERSION = 1
};

// Appends the line and its newline. Thread-safe. Message.wire is never written.
void corpus_append_line(GString *out, const Transaction *transaction);

// The same line, drained as it is made, so that a large body is never held a second time.
bool corpus_write_line(Output *output, const Transaction *transaction, GError **error);
