// What `ofcap extract` is asked to do.
#pragma once

#include "core/message/transaction.h"
#include "model/rules/rules.h"

typedef struct {
    const char *dir;
    const GPtrArray *named; // paths of captures; empty for all of DIR's
    const char *output;     // NULL for DIR's corpus, or "-"
    bool force;
    const Rules *rules;
    // Shown each sanitised transaction in order, with its line, on any one thread at a time.
    void (*observe)(Transaction *transaction, uint64_t line, void *context);
    void *context;
} Extraction;
