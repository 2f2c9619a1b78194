#include "core/base/hash_index.h"

#include <glib.h>

enum {
    FEWEST_SLOTS = 16
};

static void put(HashIndex *index, HashSlot slot) {
    size_t at = slot.hash >> 32;
    while (index->slots[at & (index->size - 1)].item)
        at++;
    index->slots[at & (index->size - 1)] = slot;
}

static void grow(HashIndex *index) {
    HashIndex old = *index;
    index->size = MAX(2 * old.size, FEWEST_SLOTS);
    index->slots = g_new0(HashSlot, index->size);
    for (size_t i = 0; i < old.size; i++) {
        if (old.slots[i].item)
            put(index, old.slots[i]);
    }
    g_free(old.slots);
}

void hash_index_add(HashIndex *index, uint64_t hash, void *item) {
    if (++index->count > index->size / 4 * 3)
        grow(index);
    put(index, (HashSlot){hash, item});
}

void hash_index_clear(HashIndex *index) {
    g_free(index->slots);
    *index = (HashIndex){0};
}
