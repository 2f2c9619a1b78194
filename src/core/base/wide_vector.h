// Thirty-two bytes at a time where the processor can, for the scans that read every body.
#pragma once

#include "core/base/byte_vector.h"
#include "core/base/span.h"

enum {
    STRETCH = 64 // bytes that one mask covers
};

// These scans are compiled once more for processors with AVX2, where they take far fewer
// instructions.
#ifdef __x86_64__
#define FOR_WIDE_CPU __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt")))
#define cpu_is_wide() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))

typedef uint8_t WideVector __attribute__((vector_size(32)));

FOR_WIDE_CPU static inline WideVector wide_vector_load(const char *bytes) {
    typedef WideVector Unaligned __attribute__((aligned(1), may_alias));
    return *(const Unaligned *)bytes;
}

FOR_WIDE_CPU static inline uint64_t wide_vector_bits(WideVector vector) {
    typedef char WideBytes __attribute__((vector_size(32)));
    return (uint32_t)__builtin_ia32_pmovmskb256((WideBytes)vector);
}
#else
#define FOR_WIDE_CPU
#define cpu_is_wide() false
#define WideVector ByteVector
#define wide_vector_load byte_vector_load
#define wide_vector_bits byte_vector_bits
#endif

// A bit for each place where the byte is in a stretch. Only where cpu_is_wide.
FOR_WIDE_CPU static inline uint64_t stretch_bits_of(const char *stretch, uint8_t byte) {
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (unsigned shift = 0; shift < STRETCH; shift += sizeof(WideVector))
        bits |= wide_vector_bits((WideVector)(wide_vector_load(stretch + shift) == byte)) << shift;
    return bits;
}

// The stretch that `text` starts with: its own bytes, or a copy in `padded` that ends in spaces.
static inline const char *stretch_of(Span text, char padded[STRETCH]) {
    return text.len >= STRETCH ? text.ptr
                               : memcpy(memset(padded, ' ', STRETCH), text.ptr, text.len);
}
