// Runs transactions through stages on several threads. Each stage sees one batch at a time and in
// order, so the result is the same at any thread count; it is different stages that overlap. A
// batch stays on one thread throughout, and so in one core's cache.
#pragma once

#include "core/message/transaction.h"

enum {
    PIPELINE_MAX_STAGES = 3,
    PIPELINE_MAX_THREADS = PIPELINE_MAX_STAGES + 1
};

typedef struct {
    GPtrArray *transactions; // the pipeline owns them
    GPtrArray *notes;        // one for each, if the producer gives any
    // For one stage to leave to a later one: text, and how many transactions it covers.
    GString *text;
    guint covered;
    unsigned thread; // from 0; each takes its batches in their order
} Batch;

// Returns false to stop the pipeline.
typedef bool (*StageFunction)(Batch *batch, void *context);

typedef struct {
    StageFunction run;
    void *context;
} Stage;

// Gives a transaction for the pipeline to own, or NULL at the end. It may set `note`.
typedef Transaction *(*Producer)(void *context, void **note);

// Uses a thread for the producer and for each stage, up to the number of cores or OFCAP_THREADS.
void pipeline_run(Producer produce, void *context, const Stage *stages, size_t count);

// The same, but each batch first goes through `prepare`, on any free thread and in no order. What
// that returns is ignored.
void pipeline_run_prepared(Producer produce, void *context, Stage prepare, const Stage *stages,
                           size_t count);
