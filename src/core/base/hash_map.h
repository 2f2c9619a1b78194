// A set of span_hash values, or a map from them to numbers or pointers. It is asked about nearly
// every value of the traffic, for which GHashTable's calls and divisions cost too much.
#pragma once

#include "core/base/span.h"

// Zeroed, it is empty.
typedef struct {
    uint64_t *keys;   // 0 in a free slot
    uint64_t *values; // NULL in a set
    size_t count;
    size_t mask; // the number of slots, less one
} HashMap;

// The slot that holds the key, or else would.
static inline size_t hash_map_slot(const HashMap *map, uint64_t key) {
    key += !key;
    size_t slot = (size_t)(key * 0x9e3779b97f4a7c15U >> 32) & map->mask;
    while (map->keys[slot] && map->keys[slot] != key)
        slot = (slot + 1) & map->mask;
    return slot;
}

static inline bool hash_map_has(const HashMap *map, uint64_t key) {
    return map->count && map->keys[hash_map_slot(map, key)];
}

// 0 if it has none.
static inline uint64_t hash_map_get(const HashMap *map, uint64_t key) {
    return map->count ? map->values[hash_map_slot(map, key)] : 0;
}

static inline void *hash_map_pointer(const HashMap *map, uint64_t key) {
    return GSIZE_TO_POINTER(hash_map_get(map, key));
}

// For going through a map of pointers: the next from `*slot` on, which starts at 0; then NULL.
static inline void *hash_map_next(const HashMap *map, size_t *slot) {
    while (map->count && *slot <= map->mask) {
        if (map->keys[(*slot)++])
            return GSIZE_TO_POINTER(map->values[*slot - 1]);
    }
    return NULL;
}

// For a set.
void hash_map_add(HashMap *set, uint64_t key);

// For a map: the key's value, which is 0 if the key is new. Valid until the next is added.
uint64_t *hash_map_at(HashMap *map, uint64_t key);

void hash_map_clear(HashMap *map);
