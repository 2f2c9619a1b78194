#include "source/conveyor.h"

#include <pthread.h>

enum {
    BATCH_BYTES = 256 * 1024, // small enough to be in the cache when it is taken
    WAITING_BYTES = 8 * BATCH_BYTES
};

typedef struct {
    GPtrArray *transactions;
    size_t bytes;
    guint taken;
} Batch;

struct Conveyor {
    pthread_t thread;
    ConveyorWork work;
    void *context;
    Batch *filling;  // the putting end's
    Batch *emptying; // the taking end's

    pthread_mutex_t lock; // guards the rest
    pthread_cond_t changed;
    GPtrArray *waiting; // of Batch
    size_t waiting_bytes;
    bool closed;
    bool refused;
};

static void batch_free(gpointer data) {
    Batch *batch = data;
    for (guint i = batch->taken; i < batch->transactions->len; i++)
        transaction_free(batch->transactions->pdata[i]);
    g_ptr_array_unref(batch->transactions);
    g_free(batch);
}

static bool threads_allowed(unsigned wanted) {
    uint64_t allowed = 0;
    if (span_to_uint64(span_of_string(g_getenv("OFCAP_THREADS")), &allowed))
        return allowed >= wanted;
    return g_get_num_processors() > 1;
}

static void *run(void *data) {
    Conveyor *conveyor = data;
    conveyor->work(conveyor, conveyor->context);
    return NULL;
}

static void destroy(Conveyor *conveyor) {
    g_clear_pointer(&conveyor->filling, batch_free);
    g_clear_pointer(&conveyor->emptying, batch_free);
    g_ptr_array_unref(conveyor->waiting);
    g_free(conveyor);
}

Conveyor *conveyor_start(unsigned wanted, ConveyorWork work, void *context) {
    if (!threads_allowed(wanted))
        return NULL;
    Conveyor *conveyor = g_new(Conveyor, 1);
    *conveyor = (Conveyor){.work = work,
                           .context = context,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .changed = PTHREAD_COND_INITIALIZER,
                           .waiting = g_ptr_array_new_with_free_func(batch_free)};
    if (pthread_create(&conveyor->thread, NULL, run, conveyor) != 0)
        g_clear_pointer(&conveyor, destroy);
    return conveyor;
}

static bool hand_over(Conveyor *conveyor, bool last) {
    pthread_mutex_lock(&conveyor->lock);
    if (conveyor->filling) {
        conveyor->waiting_bytes += conveyor->filling->bytes;
        g_ptr_array_add(conveyor->waiting, g_steal_pointer(&conveyor->filling));
    }
    conveyor->closed = last;
    pthread_cond_broadcast(&conveyor->changed);
    while (!last && !conveyor->refused && conveyor->waiting_bytes >= WAITING_BYTES)
        pthread_cond_wait(&conveyor->changed, &conveyor->lock);
    bool wanted = !conveyor->refused;
    pthread_mutex_unlock(&conveyor->lock);
    return wanted;
}

bool conveyor_put(Conveyor *conveyor, Transaction *transaction) {
    if (!conveyor->filling) {
        conveyor->filling = g_new0(Batch, 1);
        conveyor->filling->transactions = g_ptr_array_new();
    }
    g_ptr_array_add(conveyor->filling->transactions, transaction);
    conveyor->filling->bytes += sizeof *transaction + transaction->arena.size;
    return conveyor->filling->bytes < BATCH_BYTES || hand_over(conveyor, false);
}

void conveyor_close(Conveyor *conveyor) {
    hand_over(conveyor, true);
}

// A batch counts as waiting until it is done with, so that large bodies do not pile up.
static void next_batch(Conveyor *conveyor) {
    pthread_mutex_lock(&conveyor->lock);
    if (conveyor->emptying)
        conveyor->waiting_bytes -= conveyor->emptying->bytes;
    g_clear_pointer(&conveyor->emptying, batch_free);
    pthread_cond_broadcast(&conveyor->changed);
    while (!conveyor->waiting->len && !conveyor->closed)
        pthread_cond_wait(&conveyor->changed, &conveyor->lock);
    if (conveyor->waiting->len)
        conveyor->emptying = g_ptr_array_steal_index(conveyor->waiting, 0);
    pthread_mutex_unlock(&conveyor->lock);
}

Transaction *conveyor_take(Conveyor *conveyor) {
    if (!conveyor->emptying || conveyor->emptying->taken == conveyor->emptying->transactions->len)
        next_batch(conveyor);
    Batch *batch = conveyor->emptying;
    return batch ? batch->transactions->pdata[batch->taken++] : NULL;
}

void conveyor_refuse(Conveyor *conveyor) {
    pthread_mutex_lock(&conveyor->lock);
    conveyor->refused = true;
    pthread_cond_broadcast(&conveyor->changed);
    pthread_mutex_unlock(&conveyor->lock);
}

void conveyor_free(Conveyor *conveyor) {
    pthread_join(conveyor->thread, NULL);
    destroy(conveyor);
}
