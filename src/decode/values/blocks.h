// Sixteen bytes at a time, for the scans that read every body; private to values/.
#pragma once

#include "core/base/byte_vector.h"
#include "core/base/span.h"

enum {
    STRETCH = 64 // bytes that one mask covers
};

// These scans are compiled once more for processors with AVX2, where they take far fewer
// instructions.
#ifdef __x86_64__
#define FOR_WIDE_CPU __attribute__((target("avx2,bmi,bmi2")))
#define cpu_is_wide() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
#else
#define FOR_WIDE_CPU
#define cpu_is_wide() false
#endif

// The stretch that `text` starts with: its own bytes, or a copy in `padded` that ends in spaces.
static inline const char *stretch_of(Span text, char padded[STRETCH]) {
    return text.len >= STRETCH ? text.ptr
                               : memcpy(memset(padded, ' ', STRETCH), text.ptr, text.len);
}
