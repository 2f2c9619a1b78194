#include "decode/values/long_runs.h"

#include "decode/values/blocks.h"

enum {
    SHORTEST_IN_LOWER_CASE = 15
};

// A bit for each run byte of a stretch.
static inline __attribute__((always_inline)) uint64_t run_bits(const char *bytes) {
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (unsigned shift = 0; shift < STRETCH; shift += sizeof(Block)) {
        Block block;
        memcpy(&block, bytes + shift, sizeof block);
        Block found = (Block)(((Block)((block | 0x20) - 'a') <= 'z' - 'a') |
                              ((Block)(block - '/') <= '9' - '/') | (block == '+') |
                              (block == '-') | (block == '_'));
        bits |= block_bits(found) << shift;
    }
    return bits;
}

// A bit for each byte from `low` to `high`.
static inline uint64_t range_bits(const char *bytes, uint8_t low, uint8_t high) {
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (unsigned shift = 0; shift < STRETCH; shift += sizeof(Block)) {
        Block block;
        memcpy(&block, bytes + shift, sizeof block);
        bits |= block_bits((Block)((Block)(block - low) <= (uint8_t)(high - low))) << shift;
    }
    return bits;
}

// The bits at which `count` ones start; from 8 to 16 of them.
static inline uint64_t starts_of_ones(uint64_t bits, unsigned count) {
    bits &= bits >> 1;
    bits &= bits >> 2;
    bits &= bits >> 4;
    return bits & bits >> (count - 8);
}

// A bit for some byte of each run that is long enough within this stretch.
static inline uint64_t long_run_bits(const char *bytes, uint64_t bits) {
    uint64_t starts = starts_of_ones(bits, SHORTEST_LONG_RUN);
    if (!starts)
        return 0;
    uint64_t before_capital = ~starts_of_ones(~range_bits(bytes, 'A', 'Z'), SHORTEST_LONG_RUN);
    return (starts & before_capital) |
           starts_of_ones(bits & ~range_bits(bytes, '/', '/'), SHORTEST_IN_LOWER_CASE);
}

Span long_run_next(Span text, size_t *at) {
    char padded[STRETCH];
    for (size_t start = *at; start + SHORTEST_LONG_RUN <= text.len;) {
        const char *bytes = stretch_of(span_from(text, start), padded);
        uint64_t bits = run_bits(bytes);
        uint64_t found = long_run_bits(bytes, bits);
        if (!found) {
            // The run that the stretch ends in is read again with what follows it.
            size_t open = ~bits ? (size_t)__builtin_clzll(~bits) : STRETCH;
            start += STRETCH - MIN(open, SHORTEST_IN_LOWER_CASE - 1);
            continue;
        }
        unsigned inside = (unsigned)__builtin_ctzll(found);
        size_t first = start + inside;
        while (first > *at && is_run_byte(text.ptr[first - 1]))
            first--;
        uint64_t others = ~bits >> inside << inside;
        while (!others) {
            start += STRETCH;
            others = ~run_bits(stretch_of(span_from(text, start), padded));
        }
        *at = start + (unsigned)__builtin_ctzll(others);
        return span_slice(text, first, *at);
    }
    return SPAN_ABSENT;
}
