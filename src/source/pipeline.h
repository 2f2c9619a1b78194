// Runs transactions through stages on several threads. Each stage sees them one at a time and in
// order, so the result is the same at any thread count; it is different stages that overlap. A
// batch stays on one thread throughout, and so in one core's cache.
#pragma once

#include "message/transaction.h"

enum {
    PIPELINE_MAX_STAGES = 2
};

// Returns false to stop the pipeline. It does not own the transaction.
typedef bool (*StageFunction)(Transaction *transaction, void *context);

typedef struct {
    StageFunction run;
    void *context;
} Stage;

// Gives a transaction for the pipeline to own, or NULL at the end.
typedef Transaction *(*Producer)(void *context);

// Uses a thread for the producer and for each stage, up to the number of cores or OFCAP_THREADS.
void pipeline_run(Producer produce, void *context, const Stage *stages, size_t count);
