#include "sanitise/source/pipeline.h"

#include <pthread.h>
#include <sched.h>

enum {
    BATCH_BYTES = 512 * 1024, // with its text, about a core's cache
    // With a second batch to turn to, a thread seldom sleeps. One that has slept runs slowly for
    // about as long as a batch takes, above all in a virtual machine.
    MOST_HELD = 2
};

typedef struct {
    Producer produce;
    void *context;
    Stage prepare; // zeroed if there is none
    const Stage *stages;
    size_t count;

    pthread_mutex_t lock; // guards the rest
    pthread_cond_t changed;
    uint64_t turns[PIPELINE_MAX_STAGES + 1]; // the batch that is next at each step; 0 produces
    bool stopped[PIPELINE_MAX_STAGES + 1];
    bool is_producing;
    _Atomic unsigned threads; // begun so far

    // The first thread's:
    pthread_t helpers[PIPELINE_MAX_STAGES];
    size_t helper_count;
} Pipeline;

typedef struct {
    Batch batch;
    uint64_t number;
    size_t step; // its next; 0 while it is empty
    size_t bytes;
} HeldBatch;

// A thread's batches, which lie in a ring.
typedef struct {
    HeldBatch held[MOST_HELD];
    size_t oldest;
    size_t count;
} Worker;

static HeldBatch *held_at(Worker *worker, size_t age) {
    return &worker->held[(worker->oldest + age) % MOST_HELD];
}

// A batch with a huge body is held alone.
static bool has_room(Worker *worker) {
    return !worker->count ||
           (worker->count < MOST_HELD && held_at(worker, 0)->bytes < 2 * (size_t)BATCH_BYTES);
}

static HeldBatch *ready_batch(Pipeline *pipeline, Worker *worker) {
    for (size_t age = 0; age < worker->count; age++) {
        HeldBatch *held = held_at(worker, age);
        if (pipeline->turns[held->step] == held->number)
            return held;
    }
    if (pipeline->is_producing || pipeline->stopped[0] || !has_room(worker))
        return NULL;
    pipeline->is_producing = true;
    HeldBatch *fresh = held_at(worker, worker->count++);
    fresh->number = pipeline->turns[0];
    return fresh;
}

// The batch whose next step this thread is to do, or NULL if there will be none. `running` says
// whether that step has not stopped.
static HeldBatch *await_turn(Pipeline *pipeline, Worker *worker, bool *running) {
    pthread_mutex_lock(&pipeline->lock);
    HeldBatch *held;
    while (!(held = ready_batch(pipeline, worker)) && (worker->count || !pipeline->stopped[0]))
        pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    *running = held && !pipeline->stopped[held->step];
    pthread_mutex_unlock(&pipeline->lock);
    return held;
}

// A step that stops also stops those before it; those after it finish what they were given.
static void pass_turn(Pipeline *pipeline, size_t step, bool running) {
    pthread_mutex_lock(&pipeline->lock);
    for (size_t earlier = 0; !running && earlier <= step; earlier++)
        pipeline->stopped[earlier] = true;
    pipeline->turns[step]++;
    pipeline->is_producing &= step > 0;
    pthread_cond_broadcast(&pipeline->changed);
    pthread_mutex_unlock(&pipeline->lock);
}

static bool fill(const Pipeline *pipeline, HeldBatch *held) {
    Batch *batch = &held->batch;
    for (held->bytes = 0; held->bytes < BATCH_BYTES;) {
        Produced next = pipeline->produce(pipeline->context);
        if (!next.transaction)
            return false;
        g_ptr_array_add(batch->transactions, next.transaction);
        if (next.note)
            g_ptr_array_add(batch->notes, next.note);
        held->bytes += sizeof *next.transaction + next.transaction->arena.size + next.growth;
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

static void produce_batch(Pipeline *pipeline, HeldBatch *held) {
    bool more = fill(pipeline, held);
    pass_turn(pipeline, 0, more);
    // Each of many small files is one batch, which takes less time than a thread's start.
    if (held->number == 0 && more)
        start_helpers(pipeline);
    if (pipeline->prepare.run)
        pipeline->prepare.run(&held->batch, pipeline->prepare.context);
}

static void run_stage(Pipeline *pipeline, HeldBatch *held, bool running) {
    const Stage *stage = &pipeline->stages[held->step - 1];
    running = running && stage->run(&held->batch, stage->context);
    pass_turn(pipeline, held->step, running);
    // What a stage has not finished with must not reach the next.
    if (!running)
        empty(&held->batch);
}

static void finish_oldest(Worker *worker) {
    HeldBatch *oldest = held_at(worker, 0);
    empty(&oldest->batch);
    oldest->step = 0;
    // A lone batch's buffers are used again, since they are in the cache.
    if (--worker->count)
        worker->oldest = (worker->oldest + 1) % MOST_HELD;
}

static void *work(void *data) {
    Pipeline *pipeline = data;
    Worker worker = {0};
    unsigned thread = pipeline->threads++;
    for (size_t i = 0; i < MOST_HELD; i++)
        worker.held[i].batch = (Batch){
            .transactions = g_ptr_array_new_with_free_func((GDestroyNotify)transaction_free),
            .notes = g_ptr_array_new(),
            .text = g_string_new(NULL),
            .thread = thread};
    bool running;
    for (HeldBatch *held; (held = await_turn(pipeline, &worker, &running));) {
        if (held->step)
            run_stage(pipeline, held, running);
        else
            produce_batch(pipeline, held);
        if (++held->step > pipeline->count)
            finish_oldest(&worker);
    }
    for (size_t i = 0; i < MOST_HELD; i++) {
        g_ptr_array_unref(worker.held[i].batch.transactions);
        g_ptr_array_unref(worker.held[i].batch.notes);
        g_string_free(worker.held[i].batch.text, TRUE);
    }
    return NULL;
}

void pipeline_run(Producer produce, void *context, Stage prepare, const Stage *stages,
                  size_t count) {
    g_assert(count > 0 && count <= PIPELINE_MAX_STAGES);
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
