#include "sanitise/redact/find_cache.h"

#include "model/flow/seen_answers.h"

enum {
    SHORTEST_BODY = 512, // a shorter one is searched about as soon as it is looked up
    WAYS = 4,            // the slots that a key may take, which share a cache line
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

// All of a find but its offset, which most finds have in common with many others.
typedef struct {
    const Rule *rule;
    size_t lead; // the bytes of its value before it
    Escapings escapings;
    bool may_echo;
    bool is_password;
    char at[]; // to the end of its span
} FindKind;

typedef struct {
    uint32_t offset;
    uint32_t length;
    const Span *kind; // the bytes of a FindKind
} CachedFind;

struct FindCache {
    CachedBody *slots;
    size_t slot_count;
    size_t added;
    GArray *finds;
    GHashTable *kinds; // of Span *
    Arena arena;       // holds those
    GString *text;     // scratch
};

// One search, whose finds are noted on their way to the visitor.
typedef struct {
    FindCache *cache;
    FindVisitor visit;
    void *context;
    bool is_whole; // every find so far could be noted
} NotedSearch;

FindCache *find_cache_new(void) {
    FindCache *cache = g_new(FindCache, 1);
    *cache = (FindCache){.slots = g_new0(CachedBody, FEWEST_SLOTS),
                         .slot_count = FEWEST_SLOTS,
                         .finds = g_array_new(FALSE, FALSE, sizeof(CachedFind)),
                         .kinds = span_table_new(NULL, NULL),
                         .text = g_string_new(NULL)};
    return cache;
}

void find_cache_free(FindCache *cache) {
    g_free(cache->slots);
    g_array_unref(cache->finds);
    g_hash_table_unref(cache->kinds);
    arena_clear(&cache->arena);
    g_string_free(cache->text, TRUE);
    g_free(cache);
}

uint64_t find_cache_key(const Finder *finder, const Transaction *transaction, const Field *field) {
    size_t len = field->bytes->len;
    return len < SHORTEST_BODY || len > UINT32_MAX
               ? 0
               : answer_hash(transaction, field, finder_context(finder));
}

static CachedBody *ways_of(const FindCache *cache, uint64_t key) {
    return &cache->slots[key & (cache->slot_count - WAYS)];
}

static CachedBody *look_up(const FindCache *cache, uint64_t key) {
    CachedBody *ways = ways_of(cache, key);
    for (size_t way = 0; key && way < WAYS; way++) {
        if (ways[way].key == key)
            return &ways[way];
    }
    return NULL;
}

static void put(FindCache *cache, CachedBody body) {
    CachedBody *ways = ways_of(cache, body.key);
    size_t way = 0;
    while (way < WAYS && ways[way].key)
        way++;
    ways[way < WAYS ? way : body.key % WAYS] = body;
}

static void add(FindCache *cache, CachedBody body) {
    size_t count = cache->slot_count;
    if (++cache->added > count / 2 && count < MOST_SLOTS) {
        g_autofree CachedBody *old = cache->slots;
        cache->slot_count *= 2;
        cache->slots = g_new0(CachedBody, cache->slot_count);
        for (size_t i = 0; i < count; i++) {
            if (old[i].key)
                put(cache, old[i]);
        }
    }
    put(cache, body);
}

static const Span *kind_of(FindCache *cache, const Find *find, const Spot *spot) {
    // Its padding is part of the key.
    FindKind kind;
    memset(&kind, 0, sizeof kind);
    kind.rule = find->rule;
    kind.lead = (size_t)(find->secret.ptr - find->value->text.ptr);
    kind.escapings = spot->escapings;
    kind.may_echo = find->may_echo;
    kind.is_password = find->is_password;
    GString *text = g_string_truncate(cache->text, 0);
    span_append(text, (Span){(const char *)&kind, offsetof(FindKind, at)});
    value_append_at(text, find->value);
    Span bytes = span_of_buffer(text);
    Span *kept = g_hash_table_lookup(cache->kinds, &bytes);
    if (!kept) {
        kept = arena_new(&cache->arena, Span, 1);
        *kept = arena_copy(&cache->arena, bytes);
        g_hash_table_add(cache->kinds, kept);
    }
    return kept;
}

// Whether the secret is just these bytes of the body, and is replaced as text.
static bool is_verbatim(const Find *find) {
    for (const Layer *layer = find->value->layer; layer; layer = layer->outer) {
        if (layer->buffer || recoding_of_escaping(layer->escaping))
            return false;
    }
    return find->value->kind != VALUE_NUMBER;
}

static void note_find(const Find *find, void *context) {
    NotedSearch *search = context;
    FindCache *cache = search->cache;
    search->is_whole = search->is_whole && is_verbatim(find) &&
                       cache->finds->len * sizeof(CachedFind) + cache->arena.size < MOST_FIND_BYTES;
    if (search->is_whole) {
        Spot spot = value_spot(find->value, find->secret);
        CachedFind noted = {(uint32_t)spot.offset, (uint32_t)spot.length,
                            kind_of(cache, find, &spot)};
        g_array_append_val(cache->finds, noted);
    }
    search->visit(find, search->context);
}

static void recall(CachedFind cached, const Field *field, FindVisitor visit, void *context) {
    const FindKind *kind = (const void *)cached.kind->ptr;
    Span text = span_slice(*field->bytes, cached.offset - kind->lead,
                           (size_t)cached.offset + cached.length);
    Layer layers[MAX_LAYERS + 1];
    size_t count = kind->escapings.count;
    layers[count] = layer_plain(NULL, *field->bytes, ESCAPING_NONE);
    for (size_t i = count; i-- > 0;)
        layers[i] = layer_plain(&layers[i + 1], text, kind->escapings.kinds[i]);
    Value value = {VALUE_MENTION, field, .name = span_from(*cached.kind, offsetof(FindKind, at)),
                   .text = text, .layer = layers};
    visit(
        &(Find){&value, span_from(text, kind->lead), kind->rule, kind->may_echo, kind->is_password},
        context);
}

bool find_cache_search(FindCache *cache, uint64_t key, Finder *finder, const Field *field,
                       FindVisitor visit, void *context) {
    if (!key)
        return finder_search(finder, field, visit, context);
    const CachedBody *body = look_up(cache, key);
    if (body) {
        for (size_t i = body->first; i < body->first + body->count; i++)
            recall(g_array_index(cache->finds, CachedFind, i), field, visit, context);
        return true;
    }
    guint first = cache->finds->len;
    NotedSearch search = {cache, visit, context, true};
    bool is_shallow = finder_search(finder, field, note_find, &search);
    guint count = cache->finds->len - first;
    if (is_shallow && search.is_whole && count <= UINT16_MAX)
        add(cache, (CachedBody){key, first, (uint16_t)count, RUNS_UNCHECKED});
    else
        g_array_set_size(cache->finds, first);
    return is_shallow;
}

BodyRuns find_cache_runs(const FindCache *cache, uint64_t key) {
    const CachedBody *body = look_up(cache, key);
    return body ? body->runs : RUNS_UNCHECKED;
}

void find_cache_set_runs(FindCache *cache, uint64_t key, BodyRuns runs) {
    CachedBody *body = look_up(cache, key);
    if (body)
        body->runs = (uint8_t)runs;
}
