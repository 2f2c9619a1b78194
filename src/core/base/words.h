// The words of a name, however it is written: X-Game-Key, game_key, gameKey and APIKey each have
// two or three. Digits belong to no word.
#pragma once

#include "core/base/span.h"

#include <stdatomic.h>

enum {
    WORD_SLOTS = 256
};

// Takes the next word off `name`. False when there is none left.
bool name_take_word(Span *name, Span *word);

// Empty if it has none.
Span name_last_word(Span name);

// The words of a list are separated by spaces, and match in any letter case.
bool word_is_in_list(Span word, Span list);

// By a word's ends and its length, in any letter case. `word` is not empty.
static inline size_t word_slot(Span word) {
    size_t first = (uint8_t)word.ptr[0] | 0x20U;
    size_t last = (uint8_t)word.ptr[word.len - 1] | 0x20U;
    return (size_t)((first << 16 | last << 8 | word.len) * 0x9e3779b97f4a7c15U >> 56);
}

// The words of one list, by open addressing. Zeroed, it is filled when it is first asked.
typedef struct {
    _Atomic bool is_filled;
    uint16_t starts[WORD_SLOTS];
    uint8_t lens[WORD_SLOTS]; // 0 in a free slot
} WordTable;

// The slow part of word_is_among.
bool word_table_search(WordTable *table, Span list, Span word);

static inline bool word_is_in_table(Span word, Span list, WordTable *table) {
    return word.len &&
           (!atomic_load_explicit(&table->is_filled, memory_order_acquire) ||
            table->lens[word_slot(word)]) &&
           word_table_search(table, list, word);
}

bool name_has_word_in_table(Span name, Span list, WordTable *table);

// For a list that is a literal. Each call keeps a table of its list.
#define word_is_among(word, literal)                                                               \
    ({                                                                                             \
        static WordTable word_table;                                                               \
        word_is_in_table(word, SPAN(literal), &word_table);                                        \
    })
#define name_has_word(name, literal)                                                               \
    ({                                                                                             \
        static WordTable word_table;                                                               \
        name_has_word_in_table(name, SPAN(literal), &word_table);                                  \
    })
#define name_ends_with_word(name, literal) word_is_among(name_last_word(name), literal)
