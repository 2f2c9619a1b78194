#include "sanitise/source/pipeline.h"

#include <pthread.h>
#include <sched.h>

enum {
    BATCH_BYTES = 512 * 1024 // with its text, about a core's cache
};

typedef struct {
    Producer produce;
    void *context;
    Stage prepare; // zeroed if there is none
    const Stage *stages;
    size_t count;

    pthread_mutex_t lock; // guards the rest
    pthread_cond_t changed;
    _Atomic uint64_t batches;                // begun so far
    uint64_t turns[PIPELINE_MAX_STAGES + 1]; // the batch that is next at each step; 0 produces
    _Atomic unsigned threads;                // begun so far
    bool stopped[PIPELINE_MAX_STAGES + 1];

    // The first thread's:
    pthread_t helpers[PIPELINE_MAX_STAGES];
    size_t helper_count;
} Pipeline;

// Returns whether the step is still to be done.
static bool await_turn(Pipeline *pipeline, size_t step, uint64_t number) {
    pthread_mutex_lock(&pipeline->lock);
    while (pipeline->turns[step] != number)
        pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    bool running = !pipeline->stopped[step];
    pthread_mutex_unlock(&pipeline->lock);
    return running;
}

// A step that stops also stops those before it; those after it finish what they were given.
static void pass_turn(Pipeline *pipeline, size_t step, bool running) {
    pthread_mutex_lock(&pipeline->lock);
    for (size_t earlier = 0; !running && earlier <= step; earlier++)
        pipeline->stopped[earlier] = true;
    pipeline->turns[step]++;
    pthread_cond_broadcast(&pipeline->changed);
    pthread_mutex_unlock(&pipeline->lock);
}

static bool fill(const Pipeline *pipeline, Batch *batch) {
    for (size_t bytes = 0; bytes < BATCH_BYTES;) {
        Produced next = pipeline->produce(pipeline->context);
        if (!next.transaction)
            return false;
        g_ptr_array_add(batch->transactions, next.transaction);
        if (next.note)
            g_ptr_array_add(batch->notes, next.note);
        bytes += sizeof *next.transaction + next.transaction->arena.size + next.growth;
    }
    return true;
}

static void empty(Batch *batch) {
    g_ptr_array_set_size(batch->transactions, 0);
    g_ptr_array_set_size(batch->notes, 0);
    g_string_truncate(batch->text, 0);
    batch->covered = 0;
}

static void *work(void *data);

// GLib counts the machine's cores, though a container or taskset may allow fewer.
static uint64_t allowed_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint64_t)CPU_COUNT(&cores)
                                                           : g_get_num_processors();
}

static void start_helpers(Pipeline *pipeline) {
    uint64_t allowed = allowed_cores();
    span_to_uint64(span_of_string(g_getenv("OFCAP_THREADS")), &allowed);
    size_t useful = pipeline->prepare.run ? PIPELINE_MAX_STAGES : pipeline->count;
    while (pipeline->helper_count < useful && pipeline->helper_count + 1 < allowed &&
           pthread_create(&pipeline->helpers[pipeline->helper_count], NULL, work, pipeline) == 0)
        pipeline->helper_count++;
}

static void *work(void *data) {
    Pipeline *pipeline = data;
    g_autoptr(GPtrArray) transactions =
        g_ptr_array_new_with_free_func((GDestroyNotify)transaction_free);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) notes = g_ptr_array_new();
    Batch batch = {
        .transactions = transactions, .notes = notes, .text = text, .thread = pipeline->threads++};
    for (bool more = true; more;) {
        uint64_t number = pipeline->batches++;
        more = await_turn(pipeline, 0, number) && fill(pipeline, &batch);
        pass_turn(pipeline, 0, more);
        // Each of many small files is one batch, which takes less time than a thread's start.
        if (number == 0 && more)
            start_helpers(pipeline);
        if (pipeline->prepare.run)
            pipeline->prepare.run(&batch, pipeline->prepare.context);
        for (size_t step = 1; step <= pipeline->count; step++) {
            const Stage *stage = &pipeline->stages[step - 1];
            bool running = await_turn(pipeline, step, number) && stage->run(&batch, stage->context);
            pass_turn(pipeline, step, running);
            // What a stage has not finished with must not reach the next.
            if (!running)
                empty(&batch);
        }
        empty(&batch);
    }
    return NULL;
}

void pipeline_run(Producer produce, void *context, Stage prepare, const Stage *stages,
                  size_t count) {
    g_assert(count <= PIPELINE_MAX_STAGES);
    Pipeline pipeline = {.produce = produce,
                         .context = context,
                         .prepare = prepare,
                         .stages = stages,
                         .count = count,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .changed = PTHREAD_COND_INITIALIZER};
    work(&pipeline);
    for (size_t i = 0; i < pipeline.helper_count; i++)
        pthread_join(pipeline.helpers[i], NULL);
}
