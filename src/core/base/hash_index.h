// Finds items by a 64-bit hash that the caller computes and that traffic cannot choose. It is for
// lookups on which extraction's time depends: GHashTable reads two arrays, and divides.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t hash;
    void *item; // NULL while it is empty
} HashSlot;

// Zeroed, it is empty. It owns no item.
typedef struct {
    HashSlot *slots;
    size_t size; // 0, or a power of two
    size_t count;
} HashIndex;

void hash_index_add(HashIndex *index, uint64_t hash, void *item);
void hash_index_clear(HashIndex *index);

// Each item that has this hash in turn, and then NULL. `*probes` starts at 0.
static inline void *hash_index_next(const HashIndex *index, uint64_t hash, size_t *probes) {
    while (index->size) {
        const HashSlot *slot = &index->slots[((hash >> 32) + (*probes)++) & (index->size - 1)];
        if (!slot->item || slot->hash == hash)
            return slot->item;
    }
    return NULL;
}
