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
