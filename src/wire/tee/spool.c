#include "wire/tee/spool.h"

#include "wire/capture/abandon.h"
#include "wire/tee/background.h"
#include "wire/tee/scheduling.h"
#include "wire/tee/write_choice.h"

#include <sys/mman.h>
#include <uv.h>

enum {
    POOL_BYTES = 24 * 1024 * 1024,
    POOL_BLOCKS_MAX = 1024,
    HUGE_PAGE = 2 * 1024 * 1024,
    DIRECT_BLOCKS = 8 // in one write
};

// The kernel holds a writer back for up to 200 ms at a time when a healthy disk is merely busy.
static const gint64 STALL_US = (gint64)2 * G_USEC_PER_SEC;
static const gint64 LAST_WAIT_US = (gint64)8 * G_USEC_PER_SEC;
static const gint64 SYNC_WAIT_US = (gint64)60 * G_USEC_PER_SEC;

struct Spool {
    CaptureFile *file;  // the writer thread's
    WriteChoice choice; // likewise
    char *memory;       // of all blocks
    CaptureBlock *blocks;
    pthread_t thread;

    uv_mutex_t lock; // guards all below
    uv_cond_t queued;
    uv_cond_t written;
    GQueue queue;      // blocks stay here while they are being written
    GQueue spare;      // the most recently used first, which is still in the processor's cache
    gint64 busy_since; // when the current write began; 0 between writes
    bool stalled;      // the disk stalled, and is not waited for until it has caught up
    bool finishing;
    bool finished;
    SpoolStatus status;
};

static void count_loss(Spool *spool, const CaptureBlock *block, const char *cause) {
    spool->status.lost_blocks++;
    spool->status.lost_bytes += block->data_size;
    spool->status.losing = true;
    g_strlcpy(spool->status.cause, cause, sizeof spool->status.cause);
}

// Waking takes a while on a core that the loop keeps busy, so a direct write takes what waits.
static size_t gather(const Spool *spool, CaptureBlock *blocks[DIRECT_BLOCKS]) {
    size_t count = 0;
    size_t bytes = 0;
    for (const GList *link = spool->queue.head; link && count < DIRECT_BLOCKS; link = link->next) {
        bytes += ((CaptureBlock *)link->data)->size;
        if (count && !write_choice_is_brief(&spool->choice, bytes))
            break;
        blocks[count++] = link->data;
    }
    return count;
}

// Called with the lock, which it lets go while it writes.
static void write_head(Spool *spool) {
    CaptureBlock *blocks[DIRECT_BLOCKS];
    size_t count = gather(spool, blocks);
    CaptureBlock *block = g_queue_peek_head(&spool->queue);
    bool lost_before = spool->status.lost_blocks > 0;
    spool->busy_since = g_get_monotonic_time();
    bool is_direct =
        write_choice_is_direct(&spool->choice, block->size, spool->queue.length, spool->busy_since);
    uv_mutex_unlock(&spool->lock);

    g_autoptr(GError) error = NULL;
    size_t direct = is_direct ? capture_file_append_directly(spool->file, blocks, count) : 0;
    bool is_written =
        direct || capture_file_append(spool->file, block,
                                      is_direct ? APPEND_PADDED : APPEND_UNPADDED, &error);
    if (!is_written || lost_before)
        capture_file_mark_loss(spool->file);

    uv_mutex_lock(&spool->lock);
    DiskWrite done = {direct > 0, 0, MAX(direct, 1), spool->busy_since, g_get_monotonic_time()};
    for (size_t i = 0; i < done.blocks; i++) {
        done.bytes += ((CaptureBlock *)g_queue_peek_head(&spool->queue))->size;
        g_queue_push_head_link(&spool->spare, g_queue_pop_head_link(&spool->queue));
    }
    write_choice_note(&spool->choice, done);
    spool->busy_since = 0;
    if (error) {
        count_loss(spool, block, error->message);
    } else if (g_queue_is_empty(&spool->queue)) {
        spool->stalled = false;
        spool->status.losing = false;
    }
    uv_cond_signal(&spool->written);
}

static void *write_blocks(void *argument) {
    Spool *spool = argument;
    scheduling_use_batch_policy();
    uv_mutex_lock(&spool->lock);
    while (!spool->finishing || !g_queue_is_empty(&spool->queue)) {
        if (g_queue_is_empty(&spool->queue))
            uv_cond_wait(&spool->queued, &spool->lock);
        else
            write_head(spool);
    }
    uv_mutex_unlock(&spool->lock);
    g_autoptr(GError) error = NULL;
    bool synced = !spool->file || capture_file_sync(spool->file, &error);
    uv_mutex_lock(&spool->lock);
    g_strlcpy(spool->status.sync_failure, synced ? "" : error->message, SPOOL_CAUSE_SIZE);
    spool->finished = true;
    uv_cond_signal(&spool->written);
    uv_mutex_unlock(&spool->lock);
    return NULL;
}

static void spool_free(Spool *spool) {
    uv_cond_destroy(&spool->written);
    uv_cond_destroy(&spool->queued);
    uv_mutex_destroy(&spool->lock);
    g_queue_clear(&spool->spare);
    g_free(spool->blocks);
    g_aligned_free(spool->memory);
    g_clear_pointer(&spool->file, capture_file_free);
    g_free(spool);
}

Spool *spool_start(GError **error) {
    Spool *spool = g_new0(Spool, 1);
    if (uv_mutex_init(&spool->lock) || uv_cond_init(&spool->queued) ||
        uv_cond_init(&spool->written))
        g_assert_not_reached();
    // Only the pages that a lagging disk makes necessary are ever touched. Huge ones spare the loop
    // hundreds of faults for each block, and make a block one piece for the disk.
    spool->memory = g_aligned_alloc(1, POOL_BYTES, HUGE_PAGE);
    (void)madvise(spool->memory, POOL_BYTES, MADV_HUGEPAGE);
    memset(spool->memory, 0, HUGE_PAGE);
    if (thread_start(&spool->thread, write_blocks, spool, "writing the capture", error))
        return spool;
    spool_free(spool);
    return NULL;
}

CaptureBlock *spool_open(Spool *spool, CaptureFile *file) {
    spool->file = file;
    size_t capacity = capture_file_block_capacity(file);
    size_t stride = (capacity + CAPTURE_PADDING_MAX + CAPTURE_ALIGNMENT - 1) / CAPTURE_ALIGNMENT *
                    CAPTURE_ALIGNMENT;
    size_t count = MIN(POOL_BYTES / stride, POOL_BLOCKS_MAX);
    spool->blocks = g_new(CaptureBlock, count);
    for (size_t i = 0; i < count; i++) {
        spool->blocks[i] =
            (CaptureBlock){.bytes = spool->memory + i * stride, .capacity = capacity};
        capture_block_reset(&spool->blocks[i], 1);
        g_queue_push_tail(&spool->spare, &spool->blocks[i]);
    }
    return g_queue_pop_head(&spool->spare);
}

void spool_cancel(Spool *spool) {
    uv_mutex_lock(&spool->lock);
    spool->finishing = true;
    uv_cond_signal(&spool->queued);
    uv_mutex_unlock(&spool->lock);
    pthread_join(spool->thread, NULL);
    spool_free(spool);
}

// False if nothing was written in that time.
static bool wait_for_disk(Spool *spool, gint64 timeout_us) {
    return uv_cond_timedwait(&spool->written, &spool->lock, (uint64_t)timeout_us * 1000) == 0;
}

static CaptureBlock *take_spare(Spool *spool) {
    while (g_queue_is_empty(&spool->spare) && !spool->stalled) {
        if (!wait_for_disk(spool, STALL_US))
            spool->stalled = g_queue_is_empty(&spool->spare);
    }
    return g_queue_pop_head(&spool->spare);
}

CaptureBlock *spool_exchange(Spool *spool, CaptureBlock *filled) {
    uint64_t next_event = capture_block_next_event(filled);
    uv_mutex_lock(&spool->lock);
    CaptureBlock *empty = take_spare(spool);
    if (empty) {
        g_queue_push_tail(&spool->queue, filled);
    } else {
        count_loss(spool, filled, "the disk has stalled");
        empty = filled;
    }
    uv_mutex_unlock(&spool->lock);
    uv_cond_signal(&spool->queued);
    capture_block_reset(empty, next_event);
    return empty;
}

bool spool_is_idle(Spool *spool) {
    uv_mutex_lock(&spool->lock);
    bool idle = g_queue_is_empty(&spool->queue);
    uv_mutex_unlock(&spool->lock);
    return idle;
}

SpoolStatus spool_status(Spool *spool) {
    uv_mutex_lock(&spool->lock);
    SpoolStatus status = spool->status;
    status.stalled = spool->busy_since && g_get_monotonic_time() - spool->busy_since > STALL_US;
    uv_mutex_unlock(&spool->lock);
    return status;
}

SpoolStatus spool_finish(Spool *spool, CaptureBlock *last) {
    uv_mutex_lock(&spool->lock);
    g_queue_push_tail(&spool->queue, last);
    spool->finishing = true;
    uv_cond_signal(&spool->queued);
    while (!spool->finished &&
           wait_for_disk(spool, spool->queue.length ? LAST_WAIT_US : SYNC_WAIT_US)) {
    }
    for (const GList *link = spool->queue.head; link; link = link->next)
        count_loss(spool, link->data, "the disk has stalled");
    SpoolStatus status = spool->status;
    bool finished = spool->finished;
    bool is_written = g_queue_is_empty(&spool->queue);
    uv_mutex_unlock(&spool->lock);
    if (finished) {
        pthread_join(spool->thread, NULL);
        spool_free(spool);
        return status;
    }
    // A thread that is stuck in a write keeps the spool until the process ends.
    pthread_detach(spool->thread);
    if (is_written)
        g_strlcpy(status.sync_failure, "the disk has stalled", sizeof status.sync_failure);
    else
        capture_abandon(capture_file_path(spool->file));
    return status;
}
