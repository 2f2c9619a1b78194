// A set of bytes against which a whole stretch is tested at once. It holds any ASCII bytes, and
// either all the others or none. Zeroed, it is empty.
#pragma once

#include "core/base/wide_vector.h"

typedef struct {
    // By a byte's low four bits: a bit for the high four of each member. A wide shuffle needs the
    // table in both of its halves.
    uint8_t rows[2][16];
    bool has_non_ascii;
} ByteSet;

static inline void byte_set_add(ByteSet *set, char byte) {
    uint8_t value = (uint8_t)byte;
    set->has_non_ascii |= value >= 0x80;
    for (size_t half = 0; value < 0x80 && half < 2; half++)
        set->rows[half][value & 15] |= (uint8_t)(1U << (value >> 4));
}

// A bit for each member in a stretch. Only where cpu_is_wide.
#ifdef __x86_64__
FOR_WIDE_CPU static inline uint64_t byte_set_bits(const ByteSet *set, const char *stretch) {
    typedef char ShuffledBytes __attribute__((vector_size(sizeof(WideVector))));
    // A shuffle gives no row for a byte past ASCII, so that is a member if no bit is asked for.
    uint64_t ascii = 0x8040201008040201;
    uint64_t others = set->has_non_ascii ? 0 : ascii;
    typedef uint64_t Words __attribute__((vector_size(sizeof(WideVector))));
    ShuffledBytes columns = (ShuffledBytes)(Words){ascii, others, ascii, others};
    ShuffledBytes rows = (ShuffledBytes)wide_vector_load((const char *)set->rows);
    uint64_t bits = 0;
#pragma GCC unroll 2
    for (unsigned shift = 0; shift < STRETCH; shift += sizeof(WideVector)) {
        WideVector bytes = wide_vector_load(stretch + shift);
        ShuffledBytes row = __builtin_ia32_pshufb256(rows, (ShuffledBytes)bytes);
        ShuffledBytes column = __builtin_ia32_pshufb256(columns, (ShuffledBytes)(bytes >> 4));
        bits |= wide_vector_bits((WideVector)((row & column) == column)) << shift;
    }
    return bits;
}
#else
#define byte_set_bits(set, stretch) UINT64_MAX
#endif
