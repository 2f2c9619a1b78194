// Sixteen bytes that are compared at once. A comparison gives all ones in each byte where it holds.
#pragma once

#include "core/base/inline.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef uint8_t ByteVector __attribute__((vector_size(16)));

static inline ByteVector byte_vector_load(const char *bytes) {
    ByteVector vector;
    memcpy(&vector, bytes, sizeof vector);
    return vector;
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

// The first and last `size` bytes, which are 4 or 8, repeated to fill a vector.
static inline ByteVector byte_vector_of_ends(const char *bytes, size_t len, size_t size) {
    typedef uint64_t Halves __attribute__((vector_size(sizeof(ByteVector))));
    typedef uint32_t Quarters __attribute__((vector_size(sizeof(ByteVector))));
    if (size == sizeof(uint32_t)) {
        uint32_t first;
        uint32_t last;
        memcpy(&first, bytes, size);
        memcpy(&last, bytes + len - size, size);
        return (ByteVector)(Quarters){first, last, first, last};
    }
    uint64_t first;
    uint64_t last;
    memcpy(&first, bytes, size);
    memcpy(&last, bytes + len - size, size);
    return (ByteVector)(Halves){first, last};
}

// Whether any byte passes the test. The loads overlap, so that a short text needs no loop.
ALWAYS_INLINE bool bytes_hold(const char *bytes, size_t len, ByteVector (*test)(ByteVector)) {
    ByteVector last;
    if (len >= sizeof last) {
        for (size_t at = 0; at + sizeof last < len; at += sizeof last) {
            if (byte_vector_bits(test(byte_vector_load(bytes + at))))
                return true;
        }
        last = byte_vector_load(bytes + len - sizeof last);
    } else if (len >= 8) {
        last = byte_vector_of_ends(bytes, len, 8);
    } else if (len >= 4) {
        last = byte_vector_of_ends(bytes, len, 4);
    } else if (len) {
        const char each[] = {bytes[0], bytes[len / 2], bytes[len - 1], bytes[0]};
        last = byte_vector_of_ends(each, sizeof each, sizeof each);
    } else {
        return false;
    }
    return byte_vector_bits(test(last)) != 0;
}

// The offset of the first byte from `at` on that passes the test; else `len`.
ALWAYS_INLINE size_t bytes_find(const char *bytes, size_t len, size_t at,
                                ByteVector (*test)(ByteVector)) {
    const size_t width = sizeof(ByteVector);
    for (; at + width <= len; at += width) {
        uint64_t bits = byte_vector_bits(test(byte_vector_load(bytes + at)));
        if (bits)
            return at + (size_t)__builtin_ctzll(bits);
    }
    if (at < len && len >= width) {
        uint64_t bits =
            byte_vector_bits(test(byte_vector_load(bytes + len - width))) >> (at + width - len);
        return bits ? at + (size_t)__builtin_ctzll(bits) : len;
    }
    while (at < len && !test((ByteVector){(uint8_t)bytes[at]})[0])
        at++;
    return at < len ? at : len;
}

// The offset past the last byte that passes the test; else 0.
ALWAYS_INLINE size_t bytes_find_last(const char *bytes, size_t len,
                                     ByteVector (*test)(ByteVector)) {
    const size_t width = sizeof(ByteVector);
    for (; len >= width; len -= width) {
        uint64_t bits = byte_vector_bits(test(byte_vector_load(bytes + len - width)));
        if (bits)
            return len - width + 64 - (size_t)__builtin_clzll(bits);
    }
    while (len && !test((ByteVector){(uint8_t)bytes[len - 1]})[0])
        len--;
    return len;
}

static inline ByteVector byte_vector_letters(ByteVector bytes) {
    return (ByteVector)((ByteVector)((bytes | 0x20) - 'a') <= 'z' - 'a');
}

static inline ByteVector byte_vector_digits(ByteVector bytes) {
    return (ByteVector)((ByteVector)(bytes - '0') <= 9);
}
