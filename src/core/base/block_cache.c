#include "core/base/block_cache.h"

#include <glib.h>
#include <stdbool.h>

enum {
    SIZE_STEP = 512,
    SMALLEST_CACHED_BLOCK = 256,
    LARGEST_CACHED_BLOCK = 4096,
    MOST_CACHED_BYTES = 1024 * 1024
};

typedef struct FreeBlock {
    struct FreeBlock *next;
} FreeBlock;

typedef struct {
    FreeBlock *lists[LARGEST_CACHED_BLOCK / SIZE_STEP + 1]; // by size, in steps
    size_t bytes;
    bool is_registered;
} BlockCache;

static _Thread_local BlockCache cache;

// AddressSanitizer must see each block freed, to catch a later use of it.
#ifdef OFCAP_CHECKS_ADDRESSES
#define USES_CACHE false
#else
#define USES_CACHE true
#endif

static bool is_cached(size_t size) {
    return USES_CACHE && size >= SMALLEST_CACHED_BLOCK && size <= LARGEST_CACHED_BLOCK;
}

static size_t steps_of(size_t size) {
    return (size + SIZE_STEP - 1) / SIZE_STEP;
}

void *block_take(size_t size) {
    if (!is_cached(size))
        return g_malloc(size);
    size_t steps = steps_of(size);
    FreeBlock *block = cache.lists[steps];
    if (!block)
        return g_malloc(steps * SIZE_STEP);
    cache.lists[steps] = block->next;
    cache.bytes -= steps * SIZE_STEP;
    return block;
}

static void empty_cache(void *own) {
    BlockCache *emptied = own;
    for (size_t steps = 0; steps < G_N_ELEMENTS(emptied->lists); steps++) {
        for (FreeBlock *block; (block = emptied->lists[steps]); g_free(block))
            emptied->lists[steps] = block->next;
    }
    *emptied = (BlockCache){0};
}

void block_return(void *block, size_t size) {
    static GPrivate at_thread_exit = G_PRIVATE_INIT(empty_cache);
    if (!is_cached(size) || cache.bytes >= MOST_CACHED_BYTES) {
        g_free(block);
        return;
    }
    if (!cache.is_registered)
        g_private_set(&at_thread_exit, &cache);
    cache.is_registered = true;
    size_t steps = steps_of(size);
    *(FreeBlock *)block = (FreeBlock){cache.lists[steps]};
    cache.lists[steps] = block;
    cache.bytes += steps * SIZE_STEP;
}
