#include "values/sieve.h"

#include "values/json.h"
#include "values/walker.h"

typedef uint8_t Block __attribute__((vector_size(16)));

enum {
    STRETCH = 64 // bytes that one mask covers
};

// A bit for each byte that is all ones.
#ifdef __SSE2__
static inline uint64_t block_bits(Block block) {
    typedef char Bytes __attribute__((vector_size(16)));
    return (uint64_t)__builtin_ia32_pmovmskb128((Bytes)block);
}
#else
static inline uint64_t block_bits(Block block) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < sizeof block; i++)
        bits |= (uint64_t)(block[i] & 1) << i;
    return bits;
}
#endif

static inline uint64_t load_word(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return GUINT64_FROM_LE(word);
}

static bool ask(const Sieve *sieve, Span name) {
    return names_cookies(name) || sieve->wants(name, sieve->context);
}

static inline bool wants_key(Sieve *sieve, Span name, SieveKey key) {
    SieveKey *slot = &sieve->unwanted[(key.first + key.last * 31) * 0x9e3779b97f4a7c15U >>
                                      (64 - SIEVE_SLOT_BITS)];
    if (G_LIKELY(slot->first == key.first && slot->last == key.last && slot->len == key.len))
        return false;
    if (ask(sieve, name))
        return true;
    *slot = key;
    return false;
}

// The eight bytes that end with the name must be readable.
static inline bool wants_padded(Sieve *sieve, Span name) {
    if (!name.len || name.len > SIEVE_LONGEST_NAME)
        return ask(sieve, name);
    uint64_t last = load_word(name.ptr + name.len - 8) >> (name.len < 8 ? 64 - 8 * name.len : 0);
    return wants_key(sieve, name,
                     (SieveKey){name.len > 8 ? load_word(name.ptr) : 0, last, name.len});
}

bool sieve_wants(Sieve *sieve, Span name) {
    if (!name.len || name.len >= 8)
        return wants_padded(sieve, name);
    uint64_t word = 0;
    for (size_t i = 0; i < name.len; i++)
        word |= (uint64_t)(unsigned char)name.ptr[i] << 8 * i;
    return wants_key(sieve, name, (SieveKey){0, word, name.len});
}

typedef struct {
    uint64_t quotes;
    uint64_t colons;
    uint64_t risky; // bytes that may start a pair, a tag, an escape or user info
    int nesting;    // opening brackets less closing ones
} Stretch;

static inline Stretch classify(const char *bytes) {
    Stretch stretch = {0};
    Block brackets = {0};
#pragma GCC unroll 4
    for (unsigned shift = 0; shift < STRETCH; shift += sizeof(Block)) {
        Block block;
        memcpy(&block, bytes + shift, sizeof block);
        stretch.quotes |= block_bits((Block)(block == '"')) << shift;
        stretch.colons |= block_bits((Block)(block == ':')) << shift;
        stretch.risky |= block_bits((Block)(((Block)(block - '%') <= 1) | ((block | 1) == '=') |
                                            (block == '@') | (block == '\\')))
                         << shift;
        brackets += (Block)((block | 0x20) == '}') - (Block)((block | 0x20) == '{');
    }
    uint64_t halves[2];
    // Each lane is from -4 to 4; the bias keeps the sum from borrowing.
    const uint64_t ones = 0x0101010101010101U;
    brackets += 4;
    memcpy(halves, &brackets, sizeof halves);
    stretch.nesting = (int)((halves[0] + halves[1]) * ones >> 56) - 4 * (int)sizeof(Block);
    return stretch;
}

// As in 12:30 and http://.
static bool is_idle_colon(Span text, size_t at) {
    return (at >= 2 && span_is_digits(span_slice(text, at - 2, at)) &&
            g_ascii_isdigit(span_at(text, at + 1))) ||
           span_starts_with(span_from(text, at), SPAN("://"));
}

// `quotes` are those of the stretch at `start`.
static inline bool follows_wanted_name(Sieve *sieve, Span text, size_t start, unsigned colon,
                                       uint64_t quotes) {
    size_t at = start + colon;
    if (at == 0 || text.ptr[at - 1] != '"')
        return !is_idle_colon(text, at);
    uint64_t earlier = colon ? quotes & (((uint64_t)1 << (colon - 1)) - 1) : 0;
    const char *opening =
        earlier ? text.ptr + start + 63 - __builtin_clzll(earlier) : memrchr(text.ptr, '"', at - 1);
    if (!opening)
        return true;
    Span name = {opening + 1, (size_t)(text.ptr + at - 2 - opening)};
    return at > 8 ? wants_padded(sieve, name) : sieve_wants(sieve, name);
}

size_t sieve_horizon(Sieve *sieve, Span text) {
    int nesting = 0;
    for (size_t end = text.len; end > 0;) {
        size_t start = end - MIN(end, STRETCH);
        char padded[STRETCH];
        const char *bytes = text.ptr + start;
        if (end - start < STRETCH)
            bytes = memcpy(memset(padded, ' ', sizeof padded), bytes, end - start);
        Stretch stretch = classify(bytes);
        nesting += stretch.nesting;
        // Deep nesting must be walked, to be reported.
        if (ABS(nesting) > JSON_MAX_DEPTH / 2)
            return text.len;
        if (stretch.risky)
            return end;
        for (uint64_t colons = stretch.colons; colons;) {
            unsigned colon = 63 - (unsigned)__builtin_clzll(colons);
            if (follows_wanted_name(sieve, text, start, colon, stretch.quotes))
                return start + colon + 1;
            colons ^= (uint64_t)1 << colon;
        }
        end = start;
    }
    return 0;
}
