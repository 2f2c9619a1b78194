// Finds the places in a text where a secret may start, by its first eight bytes. The time that it
// takes does not depend on how many secrets there are.
#pragma once

#include "core/base/byte_set.h"

enum {
    START_BYTES = 8
};

typedef struct {
    ByteSet bytes; // that any start holds
    uint64_t *pieces;
    uint64_t *words;
    unsigned bits; // there are 2^bits words
} StartFilter;

// Makes it empty, with room for `count` starts. It is zeroed at first.
void start_filter_reset(StartFilter *filter, size_t count);
void start_filter_clear(StartFilter *filter);

bool start_filter_has_room(const StartFilter *filter, size_t count);

// `start` is a span_word.
void start_filter_add(StartFilter *filter, uint64_t start);

// The first offset from `at` on at which one of them may stand; else SPAN_NOT_FOUND.
size_t start_filter_next(const StartFilter *filter, Span text, size_t at);

// Spreads a word's bits into the high ones.
static inline uint64_t start_mix(uint64_t word) {
    return (word ^ word >> 29) * 0x9e3779b97f4a7c15U;
}
