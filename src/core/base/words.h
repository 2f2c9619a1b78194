// The words of a name, however it is written: X-Game-Key, game_key, gameKey and APIKey each have
// two or three. Digits belong to no word.
#pragma once

#include "core/base/span.h"

#include <stdatomic.h>

// Takes the next word off `name`. False when there is none left.
bool name_take_word(Span *name, Span *word);

// Empty if it has none.
Span name_last_word(Span name);

// The words of a list are separated by spaces, and match in any letter case.
bool word_is_in_list(Span word, Span list);
bool name_has_word(Span name, const char *words);

// One bit, by a word's ends and its length. `word` is not empty.
static inline uint64_t word_bit(Span word) {
    size_t first = (uint8_t)word.ptr[0] | 0x20U;
    size_t last = (uint8_t)word.ptr[word.len - 1] | 0x20U;
    return UINT64_C(1) << ((first << 16 | last << 8 | word.len) * 0x9e3779b97f4a7c15U >> 58);
}

// The bits of all its words.
uint64_t word_list_bits(Span list);

static inline bool word_is_in_known_list(Span word, Span list, _Atomic uint64_t *known_bits) {
    uint64_t bits = atomic_load_explicit(known_bits, memory_order_relaxed);
    if (G_UNLIKELY(!bits))
        atomic_store_explicit(known_bits, bits = word_list_bits(list), memory_order_relaxed);
    return word.len && bits & word_bit(word) && word_is_in_list(word, list);
}

// For a list that is a literal. Each call keeps its list's bits, which turn most words away at
// once.
#define word_is_among(word, literal)                                                               \
    ({                                                                                             \
        static _Atomic uint64_t known_bits;                                                        \
        word_is_in_known_list(word, SPAN(literal), &known_bits);                                   \
    })
#define name_ends_with_word(name, literal) word_is_among(name_last_word(name), literal)
