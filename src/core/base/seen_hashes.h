// Remembers some thousands of seeded hashes, so that a search can pass over what it has been
// through. Which it forgets differs from run to run, so passing over must change no result.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    SEEN_HASH_SLOTS = 4096
};

// Zeroed, it is empty. The key 0 is never remembered.
typedef struct {
    uint64_t keys[SEEN_HASH_SLOTS];
} SeenHashes;

static inline bool seen_hashes_has(const SeenHashes *seen, uint64_t key) {
    return key && seen->keys[key % SEEN_HASH_SLOTS] == key;
}

static inline void seen_hashes_add(SeenHashes *seen, uint64_t key) {
    if (key)
        seen->keys[key % SEEN_HASH_SLOTS] = key;
}
