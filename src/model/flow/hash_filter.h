// A Bloom filter of span_hash values. It may claim a hash that it was never given, so no result may
// depend on that. Only the pages that are written to take memory.
#pragma once

#include "core/base/span.h"

enum {
    HASH_FILTER_WORDS = 1 << 21,
    HASH_FILTER_FIRST_WORDS = 1 << 16,
    HASH_FILTER_FIRST_HASHES = 2 * HASH_FILTER_FIRST_WORDS
};

typedef struct {
    uint64_t count; // of the hashes that it did not claim already
    // The first hashes, which in most sources are all. These words stay in the cache.
    uint64_t first[HASH_FILTER_FIRST_WORDS];
    uint64_t words[HASH_FILTER_WORDS];
} HashFilter;

// For g_free.
static inline HashFilter *hash_filter_new(void) {
    return g_new0(HashFilter, 1);
}

// A hash's bits share one word, which makes it one cache miss.
static inline uint64_t hash_filter_bits(uint64_t hash) {
    return UINT64_C(1) << (hash >> 58) | UINT64_C(1) << ((hash >> 52) % 64) |
           UINT64_C(1) << ((hash >> 46) % 64) | UINT64_C(1) << ((hash >> 40) % 64);
}

static inline bool hash_filter_may_hold(const HashFilter *filter, uint64_t hash) {
    uint64_t bits = hash_filter_bits(hash);
    return (filter->first[hash % HASH_FILTER_FIRST_WORDS] & bits) == bits ||
           (filter->count > HASH_FILTER_FIRST_HASHES &&
            (filter->words[hash % HASH_FILTER_WORDS] & bits) == bits);
}

// For a hash that will be asked about soon.
static inline void hash_filter_prefetch(const HashFilter *filter, uint64_t hash) {
    __builtin_prefetch(&filter->first[hash % HASH_FILTER_FIRST_WORDS]);
}

static inline void hash_filter_add(HashFilter *filter, uint64_t hash) {
    if (hash_filter_may_hold(filter, hash))
        return;
    if (++filter->count <= HASH_FILTER_FIRST_HASHES)
        filter->first[hash % HASH_FILTER_FIRST_WORDS] |= hash_filter_bits(hash);
    else
        filter->words[hash % HASH_FILTER_WORDS] |= hash_filter_bits(hash);
}
