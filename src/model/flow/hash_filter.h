// A Bloom filter of span_hash values. It may claim a hash that it was never given, so no result may
// depend on that. Only the pages that are written to take memory.
#pragma once

#include "core/base/span.h"

enum {
    HASH_FILTER_WORDS = 1 << 21,
    HASH_FILTER_FRONT_WORDS = 1 << 14
};

typedef struct {
    // One bit for each hash. It stays in the cache, and turns most others away without a miss.
    uint64_t front[HASH_FILTER_FRONT_WORDS];
    uint64_t words[HASH_FILTER_WORDS];
} HashFilter;

// For g_free.
static inline HashFilter *hash_filter_new(void) {
    return g_new0(HashFilter, 1);
}

// A hash's bits share one word, which makes it one cache miss.
static inline uint64_t hash_filter_bits(uint64_t hash) {
    return UINT64_C(1) << (hash >> 58) | UINT64_C(1) << ((hash >> 52) % 64) |
           UINT64_C(1) << ((hash >> 46) % 64);
}

static inline uint64_t hash_filter_front_bit(uint64_t hash) {
    return UINT64_C(1) << ((hash >> 40) % 64);
}

static inline bool hash_filter_may_hold(const HashFilter *filter, uint64_t hash) {
    return filter->front[hash % HASH_FILTER_FRONT_WORDS] & hash_filter_front_bit(hash) &&
           (filter->words[hash % HASH_FILTER_WORDS] & hash_filter_bits(hash)) ==
               hash_filter_bits(hash);
}

static inline void hash_filter_add(HashFilter *filter, uint64_t hash) {
    filter->front[hash % HASH_FILTER_FRONT_WORDS] |= hash_filter_front_bit(hash);
    filter->words[hash % HASH_FILTER_WORDS] |= hash_filter_bits(hash);
}
