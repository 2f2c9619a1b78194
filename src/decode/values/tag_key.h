// The hash by which the skim knows a tag again; private to values/. Tags are short and many, so a
// call to span_hash for each would cost as much as the rest of the skim.
#pragma once

#include "core/base/span.h"

// Chosen afresh in each process, so that traffic cannot choose collisions. Each is odd.
extern uint64_t tag_key_seeds[3] __attribute__((visibility("hidden")));

ALWAYS_INLINE uint64_t tag_key_mix(uint64_t key, uint64_t first, uint64_t second) {
    first ^= tag_key_seeds[0];
    second ^= key;
#ifdef __SIZEOF_INT128__
    unsigned __int128 product = (unsigned __int128)first * second;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
#else
    const uint64_t both[] = {first, second};
    return span_hash((Span){(const char *)both, sizeof both});
#endif
}

// Takes a piece of a tag into `key`, which is 0 at first. The piece is not empty, and eight bytes
// can be read from its start.
ALWAYS_INLINE uint64_t tag_key_add(uint64_t key, Span piece) {
    const size_t word = sizeof(uint64_t);
    key += tag_key_seeds[1] * piece.len;
    if (piece.len <= word)
        return tag_key_mix(key, span_word(piece, 0) << 8 * (word - piece.len), tag_key_seeds[2]);
    if (piece.len <= 2 * word)
        return tag_key_mix(key, span_word(piece, 0), span_word(piece, piece.len - word));
    Span last = {span_end(piece) - 2 * word, 2 * word};
    do {
        key = tag_key_mix(key, span_word(piece, 0), span_word(piece, word));
        piece.ptr += 2 * word;
    } while (piece.ptr < last.ptr);
    return tag_key_mix(key, span_word(last, 0), span_word(last, word));
}
