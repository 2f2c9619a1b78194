// The transactions to replay, in memory.
#pragma once

#include "analyse/compare/run.h"
#include "sanitise/source/source.h"

typedef struct {
    Step *steps;
    size_t count;
    uint64_t source_count; // selected or not
    bool from_corpus;
    bool exact; // every request's wire bytes are known
} Script;

// It is given the sanitised transaction.
typedef bool (*StepFilter)(const Transaction *transaction, uint64_t index, void *context);

// `source` was opened SOURCE_UNSANITISED, and outlives the script. Warns of what cannot be sent.
Script *script_read(Source *source, StepFilter wanted, void *context, GError **error);

void script_free(Script *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Script, script_free)
