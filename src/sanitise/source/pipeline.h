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
    GPtrArray *notes;        // those that the producer gave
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

typedef struct {
    Transaction *transaction; // for the pipeline to own; NULL at the end
    void *note;               // or NULL
    size_t growth;            // bytes to allow for what `prepare` will add to it
} Produced;

typedef Produced (*Producer)(void *context);

// Each batch first goes through `prepare`, unless that is zeroed: on any free thread and in no
// order. What it returns is ignored. There are as many threads as can be of use, up to the number
// of cores or OFCAP_THREADS.
void pipeline_run(Producer produce, void *context, Stage prepare, const Stage *stages,
                  size_t count);
