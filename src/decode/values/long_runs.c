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

// Each gives a bit for each such byte of a stretch.
typedef struct {
    uint64_t (*runs)(const char *stretch);
    uint64_t (*capitals)(const char *stretch);
    uint64_t (*slashes)(const char *stretch);
} RunTests;

// The bits at which `count` ones start; from 8 to 16 of them.
ALWAYS_INLINE uint64_t starts_of_ones(uint64_t bits, unsigned count) {
    bits &= bits >> 1;
    bits &= bits >> 2;
    bits &= bits >> 4;
    return bits & bits >> (count - 8);
}

// A bit for some byte of each of `runs` that is long enough within the stretch.
ALWAYS_INLINE uint64_t long_run_bits(RunTests tests, const char *stretch, uint64_t runs) {
    uint64_t starts = starts_of_ones(runs, SHORTEST_LONG_RUN);
    if (G_LIKELY(!starts))
        return 0;
    // The carry from a run's starts clears the rest of it.
    uint64_t whole = starts | (runs & ~(runs + starts));
    return (whole & tests.capitals(stretch)) |
           starts_of_ones(runs & ~tests.slashes(stretch), SHORTEST_IN_LOWER_CASE);
}

// The run with the first of the bits `found`, in the stretch at `start` whose bits are `runs`.
ALWAYS_INLINE Span take_run(RunTests tests, Span text, size_t *at, size_t start, uint64_t runs,
                            uint64_t found) {
    uint64_t before = (found - 1) & ~found;
    size_t first =
        ~runs & before ? start + STRETCH - (unsigned)__builtin_clzll(~runs & before) : start;
    while (first <= start && first > *at && is_run_byte(text.ptr[first - 1]))
        first--;
    uint64_t others = ~runs & ~before;
    while (!others) {
        char padded[STRETCH];
        start += STRETCH;
        others = ~tests.runs(stretch_of(span_from(text, start), padded));
    }
    *at = start + (unsigned)__builtin_ctzll(others);
    return span_slice(text, first, *at);
}

ALWAYS_INLINE Span next_run(RunTests tests, Span text, size_t *at) {
    size_t start = *at;
    size_t last = text.len - MIN(text.len, STRETCH);
    // Stretches overlap by a fixed amount, so that the next need not wait for this one.
    for (; start < last; start += STRETCH - SHORTEST_IN_LOWER_CASE + 1) {
        uint64_t runs = tests.runs(text.ptr + start);
        uint64_t found = long_run_bits(tests, text.ptr + start, runs);
        if (G_UNLIKELY(found))
            return take_run(tests, text, at, start, runs, found);
    }
    if (start + SHORTEST_LONG_RUN > text.len)
        return SPAN_ABSENT;
    char padded[STRETCH];
    const char *stretch = stretch_of(span_from(text, last), padded);
    uint64_t runs = tests.runs(stretch) & UINT64_MAX << (MAX(*at, last) - last);
    uint64_t found = long_run_bits(tests, stretch, runs);
    return found ? take_run(tests, text, at, last, runs, found) : SPAN_ABSENT;
}

#define STRETCH_BITS(Vector, load, bits_of, test)                                                  \
    uint64_t bits = 0;                                                                             \
    _Pragma("GCC unroll 4") for (unsigned shift = 0; shift < STRETCH; shift += sizeof(Vector)) {   \
        Vector block = load(stretch + shift);                                                      \
        bits |= bits_of((Vector)(test)) << shift;                                                  \
    }                                                                                              \
    return bits

static inline uint64_t run_bits(const char *stretch) {
    STRETCH_BITS(ByteVector, byte_vector_load, byte_vector_bits, RUN_BYTES(ByteVector, block));
}

static inline uint64_t capital_bits(const char *stretch) {
    STRETCH_BITS(ByteVector, byte_vector_load, byte_vector_bits,
                 BYTES_FROM(ByteVector, block, 'A', 'Z'));
}

static inline uint64_t slash_bits(const char *stretch) {
    STRETCH_BITS(ByteVector, byte_vector_load, byte_vector_bits, block == '/');
}

static ByteSet run_bytes;

__attribute__((constructor)) static void fill_run_bytes(void) {
    for (unsigned byte = 0; byte < 0x80; byte++) {
        if (is_run_byte((char)byte))
            byte_set_add(&run_bytes, (char)byte);
    }
}

FOR_WIDE_CPU static inline uint64_t run_bits_widely(const char *stretch) {
    return byte_set_bits(&run_bytes, stretch);
}

FOR_WIDE_CPU static inline uint64_t capital_bits_widely(const char *stretch) {
    STRETCH_BITS(WideVector, wide_vector_load, wide_vector_bits,
                 BYTES_FROM(WideVector, block, 'A', 'Z'));
}

FOR_WIDE_CPU static inline uint64_t slash_bits_widely(const char *stretch) {
    return stretch_bits_of(stretch, '/');
}

FOR_WIDE_CPU __attribute__((flatten)) static Span next_run_widely(Span text, size_t *at) {
    return next_run((RunTests){run_bits_widely, capital_bits_widely, slash_bits_widely}, text, at);
}

__attribute__((flatten, noinline)) static Span next_run_narrowly(Span text, size_t *at) {
    return next_run((RunTests){run_bits, capital_bits, slash_bits}, text, at);
}

Span long_run_next(Span text, size_t *at) {
    return cpu_is_wide() ? next_run_widely(text, at) : next_run_narrowly(text, at);
}
