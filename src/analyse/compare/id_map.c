#include "analyse/compare/id_map.h"

enum {
    MAX_NAMES = 64 // of one short value; past that they share an entry, so a search stays short
};

struct IdMap {
    Arena arena;
    GHashTable *entries; // a value to the first of its entries
};

IdMap *id_map_new(void) {
    IdMap *map = g_new0(IdMap, 1);
    map->entries = span_table_new(NULL, NULL);
    return map;
}

void id_map_free(IdMap *map) {
    g_hash_table_unref(map->entries);
    arena_clear(&map->arena);
    g_free(map);
}

bool id_map_mentions(const IdMap *map, Span value) {
    return g_hash_table_size(map->entries) && g_hash_table_contains(map->entries, &value);
}

IdEntry *id_map_find(const IdMap *map, Span value, const Meaning *meaning) {
    IdEntry *entry = g_hash_table_lookup(map->entries, &value);
    if (value.len >= SHORT_VALUE || !meaning)
        return entry;
    IdEntry *best = NULL;
    for (unsigned best_likeness = 0; entry; entry = entry->next) {
        unsigned likeness = meaning_likeness(&entry->meaning, meaning);
        if (likeness > best_likeness) {
            best = entry;
            best_likeness = likeness;
        }
    }
    return best;
}

IdEntry *id_map_enter(IdMap *map, Span value, const Meaning *meaning) {
    IdEntry *last = NULL;
    size_t names = 0;
    for (IdEntry *entry = g_hash_table_lookup(map->entries, &value); entry; entry = entry->next) {
        if (value.len >= SHORT_VALUE || meaning_equal(&entry->meaning, meaning) ||
            ++names == MAX_NAMES)
            return entry;
        last = entry;
    }
    IdEntry *entry = arena_new(&map->arena, IdEntry, 1);
    entry->value = last ? last->value : arena_copy(&map->arena, value);
    entry->meaning = *meaning;
    if (last)
        last->next = entry;
    else
        g_hash_table_insert(map->entries, &entry->value, entry);
    return entry;
}

void id_map_set_partner(IdMap *map, IdEntry *entry, Span partner) {
    entry->partner =
        span_equal(partner, entry->value) ? entry->value : arena_copy(&map->arena, partner);
}
