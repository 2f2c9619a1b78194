#include "sanitise/redact/find_cache.h"

enum {
    WAYS = 4, // the slots that a key may take, which lie together
    FEWEST_SLOTS = 256,
    MOST_SLOTS = 1 << 20,
    MOST_FIND_BYTES = 12 << 20
};

typedef struct {
    uint64_t key;
    uint32_t first; // of its finds
    uint16_t count;
    uint8_t runs; // a BodyRuns
} CachedBody;

struct FindCache {
    CachedBody *slots;
    size_t slot_count;
    size_t added;
    GArray *finds;     // of BodyFind
    GHashTable *kinds; // of Span *
    Arena arena;       // holds those
};

FindCache *find_cache_new(void) {
    FindCache *cache = g_new(FindCache, 1);
    *cache = (FindCache){.slots = g_new0(CachedBody, FEWEST_SLOTS),
                         .slot_count = FEWEST_SLOTS,
                         .finds = g_array_sized_new(FALSE, FALSE, sizeof(BodyFind), 1),
                         .kinds = span_table_new(NULL, NULL)};
    return cache;
}

void find_cache_free(FindCache *cache) {
    g_free(cache->slots);
    g_array_unref(cache->finds);
    g_hash_table_unref(cache->kinds);
    arena_clear(&cache->arena);
    g_free(cache);
}

static CachedBody *ways_of(const FindCache *cache, uint64_t key) {
    return &cache->slots[key & (cache->slot_count - WAYS)];
}

void find_cache_expect(const FindCache *cache, uint64_t key) {
    __builtin_prefetch(ways_of(cache, key));
    __builtin_prefetch(ways_of(cache, key) + WAYS - 1);
}

BodyFinds find_cache_get(const FindCache *cache, uint64_t key) {
    const CachedBody *ways = ways_of(cache, key);
    for (size_t way = 0; key && way < WAYS; way++) {
        if (ways[way].key == key)
            return (BodyFinds){true, ways[way].runs, ways[way].count,
                               &g_array_index(cache->finds, BodyFind, ways[way].first)};
    }
    return (BodyFinds){0};
}

static void put(FindCache *cache, CachedBody body) {
    CachedBody *ways = ways_of(cache, body.key);
    size_t way = 0;
    while (way < WAYS && ways[way].key)
        way++;
    ways[way < WAYS ? way : body.key % WAYS] = body;
}

static void grow(FindCache *cache) {
    g_autofree CachedBody *old = cache->slots;
    size_t count = cache->slot_count;
    cache->slot_count *= 2;
    cache->slots = g_new0(CachedBody, cache->slot_count);
    for (size_t i = 0; i < count; i++) {
        if (old[i].key)
            put(cache, old[i]);
    }
}

static const Span *shared_kind(FindCache *cache, const Span *kind) {
    Span *shared = g_hash_table_lookup(cache->kinds, kind);
    if (!shared) {
        shared = arena_new(&cache->arena, Span, 1);
        *shared = arena_copy(&cache->arena, *kind);
        g_hash_table_add(cache->kinds, shared);
    }
    return shared;
}

void find_cache_add(FindCache *cache, uint64_t key, BodyFinds finds) {
    bool is_full = cache->finds->len * sizeof(BodyFind) + cache->arena.size > MOST_FIND_BYTES;
    if (!finds.is_known || (finds.count && is_full) || find_cache_get(cache, key).is_known)
        return;
    if (++cache->added > cache->slot_count / 2 && cache->slot_count < MOST_SLOTS)
        grow(cache);
    put(cache, (CachedBody){key, cache->finds->len, (uint16_t)finds.count, (uint8_t)finds.runs});
    for (size_t i = 0; i < finds.count; i++) {
        BodyFind find = finds.finds[i];
        find.kind = shared_kind(cache, find.kind);
        g_array_append_val(cache->finds, find);
    }
}
