#include "core/base/hash_map.h"

enum {
    FEWEST_SLOTS = 64
};

static void grow(HashMap *map, bool has_values) {
    size_t slots = MAX(2 * (map->mask + 1), FEWEST_SLOTS);
    HashMap larger = {g_new0(uint64_t, slots), has_values ? g_new0(uint64_t, slots) : NULL,
                      map->count, slots - 1};
    for (size_t i = 0; map->count && i <= map->mask; i++) {
        if (!map->keys[i])
            continue;
        size_t slot = hash_map_slot(&larger, map->keys[i]);
        larger.keys[slot] = map->keys[i];
        if (has_values)
            larger.values[slot] = map->values[i];
    }
    hash_map_clear(map);
    *map = larger;
}

static inline size_t take_slot(HashMap *map, uint64_t key, bool has_values) {
    g_assert(!map->keys || has_values == (map->values != NULL));
    if (map->count >= map->mask - map->mask / 4)
        grow(map, has_values);
    size_t slot = hash_map_slot(map, key);
    map->count += !map->keys[slot];
    map->keys[slot] = key + !key;
    return slot;
}

void hash_map_add(HashMap *set, uint64_t key) {
    take_slot(set, key, false);
}

uint64_t *hash_map_at(HashMap *map, uint64_t key) {
    size_t slot = take_slot(map, key, true);
    return &map->values[slot];
}

void hash_map_clear(HashMap *map) {
    g_free(map->keys);
    g_free(map->values);
    *map = (HashMap){0};
}
