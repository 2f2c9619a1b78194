#include "decode/values/long_runs.h"

#include "core/base/byte_set.h"

// These take vectors of any width, and give all ones for each byte that passes.
#define BYTES_FROM(Vector, bytes, low, high) ((Vector)((Vector)((bytes) - (low)) <= (high) - (low)))
#define RUN_BYTES(Vector, bytes)                                                                   \
    (BYTES_FROM(Vector, (bytes) | 0x20, 'a', 'z') | BYTES_FROM(Vector, bytes, '/', '9') |          \
     (Vector)(((bytes) == '+') | ((bytes) == '-') | ((bytes) == '_')))

enum {
    SHORTEST_IN_LOWER_CASE = 15
};

// A bit for each byte of a stretch.
typedef struct {
    uint64_t runs;
    uint64_t capitals;
    uint64_t slashes;
} RunBits;

static inline RunBits classify_by_blocks(const char *bytes) {
    RunBits bits = {0};
#pragma GCC unroll 4
    for (unsigned shift = 0; shift < STRETCH; shift += sizeof(ByteVector)) {
        ByteVector block;
        memcpy(&block, bytes + shift, sizeof block);
        bits.runs |= byte_vector_bits(RUN_BYTES(ByteVector, block)) << shift;
        bits.capitals |= byte_vector_bits(BYTES_FROM(ByteVector, block, 'A', 'Z')) << shift;
        bits.slashes |= byte_vector_bits((ByteVector)(block == '/')) << shift;
    }
    return bits;
}

// The bits at which `count` ones start; from 8 to 16 of them.
ALWAYS_INLINE uint64_t starts_of_ones(uint64_t bits, unsigned count) {
    bits &= bits >> 1;
    bits &= bits >> 2;
    bits &= bits >> 4;
    return bits & bits >> (count - 8);
}

// A bit for some byte of each run that is long enough within the stretch.
ALWAYS_INLINE uint64_t long_run_bits(RunBits bits) {
    uint64_t starts = starts_of_ones(bits.runs, SHORTEST_LONG_RUN);
    return !starts ? 0
                   : (starts & ~starts_of_ones(~bits.capitals, SHORTEST_LONG_RUN)) |
                         starts_of_ones(bits.runs & ~bits.slashes, SHORTEST_IN_LOWER_CASE);
}

ALWAYS_INLINE Span next_run(Span text, size_t *at, RunBits (*classify)(const char *bytes)) {
    char padded[STRETCH];
    for (size_t start = *at; start + SHORTEST_LONG_RUN <= text.len;) {
        RunBits bits = classify(stretch_of(span_from(text, start), padded));
        uint64_t found = long_run_bits(bits);
        if (!found) {
            // Stretches overlap by a fixed amount, so that the next need not wait for this one.
            start += STRETCH - SHORTEST_IN_LOWER_CASE + 1;
            continue;
        }
        unsigned inside = (unsigned)__builtin_ctzll(found);
        size_t first = start + inside;
        while (first > *at && is_run_byte(text.ptr[first - 1]))
            first--;
        uint64_t others = ~bits.runs >> inside << inside;
        while (!others) {
            start += STRETCH;
            others = ~classify(stretch_of(span_from(text, start), padded)).runs;
        }
        *at = start + (unsigned)__builtin_ctzll(others);
        return span_slice(text, first, *at);
    }
    return SPAN_ABSENT;
}

static ByteSet run_bytes;
static ByteSet capitals;

__attribute__((constructor)) static void fill_sets(void) {
    for (unsigned byte = 0; byte < 0x80; byte++) {
        if (is_run_byte((char)byte))
            byte_set_add(&run_bytes, (char)byte);
        if (g_ascii_isupper(byte))
            byte_set_add(&capitals, (char)byte);
    }
}

FOR_WIDE_CPU static inline RunBits classify_by_wide_blocks(const char *bytes) {
    return (RunBits){byte_set_bits(&run_bytes, bytes), byte_set_bits(&capitals, bytes),
                     stretch_bits_of(bytes, '/')};
}

FOR_WIDE_CPU static Span next_run_widely(Span text, size_t *at) {
    return next_run(text, at, classify_by_wide_blocks);
}

Span long_run_next(Span text, size_t *at) {
    return cpu_is_wide() ? next_run_widely(text, at) : next_run(text, at, classify_by_blocks);
}
