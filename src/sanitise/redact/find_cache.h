// The finds of answers' bodies, by body_finds_key. A capture is read at least twice, and a script
// or a style sheet comes again and again, but each body is searched once. What does not fit in
// about 28 MiB is searched again.
#pragma once

#include "sanitise/redact/body_finds.h"

typedef struct FindCache FindCache;

FindCache *find_cache_new(void);
void find_cache_free(FindCache *cache);

// Copies them, if they are known and there is room.
void find_cache_add(FindCache *cache, uint64_t key, BodyFinds finds);

// Starts to fetch its place from memory, which takes as long as the search of a head.
void find_cache_expect(const FindCache *cache, uint64_t key);

// Valid until the next addition. `key` may be 0.
BodyFinds find_cache_get(const FindCache *cache, uint64_t key);
