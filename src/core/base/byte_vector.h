// Sixteen bytes that are compared at once. A comparison gives all ones in each byte where it holds.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef uint8_t ByteVector __attribute__((vector_size(16)));

static inline ByteVector byte_vector_load(const char *bytes) {
    ByteVector vector;
    memcpy(&vector, bytes, sizeof vector);
    return vector;
}

// Whether any bit is set.
static inline bool byte_vector_any(ByteVector vector) {
    uint64_t halves[2];
    memcpy(halves, &vector, sizeof halves);
    return halves[0] | halves[1];
}

// A bit for each byte that is all ones, with the first in the lowest.
#ifdef __SSE2__
static inline uint64_t byte_vector_bits(ByteVector vector) {
    typedef char Bytes __attribute__((vector_size(16)));
    return (uint64_t)__builtin_ia32_pmovmskb128((Bytes)vector);
}
#else
static inline uint64_t byte_vector_bits(ByteVector vector) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < sizeof vector; i++)
        bits |= (uint64_t)(vector[i] & 1) << i;
    return bits;
}
#endif
