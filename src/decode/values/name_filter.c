#include "decode/values/name_filter.h"

#include "core/json/json.h"
#include "decode/values/blocks.h"

bool name_filter_wants(const NameFilter *filter, Span name) {
    return names_cookies(name) || filter->wants(name, filter->context);
}

static inline NameFilterKey *slot_for(NameFilter *filter, NameFilterKey key) {
    return &filter->unwanted[(key.last + key.before) * 0x9e3779b97f4a7c15U >>
                             (64 - NAME_FILTER_SLOT_BITS)];
}

// The bytes of `word` from its last quote on, reversed, or 0 if it has none. Finding the highest
// bit is slow on some processors, and the lowest needs only a subtraction.
static inline uint64_t from_last_quote(uint64_t word) {
    const uint64_t ones = 0x0101010101010101U;
    uint64_t reversed = __builtin_bswap64(word);
    uint64_t others = reversed ^ ones * '"';
    uint64_t quotes = (others - ones) & ~others & ones * 0x80;
    return quotes ? reversed & (quotes ^ (quotes - 1)) : 0;
}

// Whether the quoted name at the end of `text`, which has sixteen bytes or more, is known to be
// unwanted. If not, `key` is what to remember it by, or zeroed if it is too long.
static inline bool is_remembered(NameFilter *filter, Span text, NameFilterKey *key) {
    uint64_t last = span_word(text, text.len - 8);
    *key = (NameFilterKey){from_last_quote(last), 0};
    if (!key->last) {
        key->before = from_last_quote(span_word(text, text.len - 16));
        key->last = key->before ? last : 0;
    }
    const NameFilterKey *slot = slot_for(filter, *key);
    return key->last && slot->last == key->last && slot->before == key->before;
}

typedef struct {
    uint64_t colons;
    bool risky;  // a byte may start a pair, a tag, an escape, a quotation or user info
    int nesting; // opening brackets less closing ones
} Stretch;

static inline Stretch classify(const char *bytes) {
    Stretch stretch = {0};
    ByteVector risky = {0};
    ByteVector brackets = {0};
#pragma GCC unroll 4
    for (unsigned shift = 0; shift < STRETCH; shift += sizeof(ByteVector)) {
        ByteVector block;
        memcpy(&block, bytes + shift, sizeof block);
        stretch.colons |= byte_vector_bits((ByteVector)(block == ':')) << shift;
        risky |= (ByteVector)(((ByteVector)(block - '%') <= 2) | ((block | 1) == '=') |
                              (block == '@') | (block == '\\'));
        brackets += (ByteVector)((block | 0x20) == '}') - (ByteVector)((block | 0x20) == '{');
    }
    stretch.risky = byte_vector_bits(risky) != 0;
    uint64_t halves[2];
    // Each lane is from -4 to 4; the bias keeps the sum from borrowing.
    const uint64_t ones = 0x0101010101010101U;
    brackets += 4;
    memcpy(halves, &brackets, sizeof halves);
    stretch.nesting = (int)((halves[0] + halves[1]) * ones >> 56) - 4 * (int)sizeof(ByteVector);
    return stretch;
}

// As in 12:30 and http://.
static bool is_idle_colon(Span text, size_t at) {
    return (at >= 2 && span_is_digits(span_slice(text, at - 2, at)) &&
            g_ascii_isdigit(span_at(text, at + 1))) ||
           span_starts_with(span_from(text, at), SPAN("://"));
}

__attribute__((noinline)) static bool ask_about_key(NameFilter *filter, Span before,
                                                    NameFilterKey key) {
    const char *opening = memrchr(before.ptr, '"', before.len);
    if (!opening ||
        name_filter_wants(filter, span_from(before, (size_t)(opening - before.ptr) + 1)))
        return true;
    *slot_for(filter, key) = key;
    return false;
}

static inline bool follows_wanted_name(NameFilter *filter, Span text, size_t colon) {
    if (G_UNLIKELY(colon == 0 || text.ptr[colon - 1] != '"'))
        return !is_idle_colon(text, colon);
    NameFilterKey key = {0};
    Span before = span_slice(text, 0, colon - 1);
    if (G_LIKELY(colon > 2 * sizeof key.last && is_remembered(filter, before, &key)))
        return false;
    return ask_about_key(filter, before, key);
}

static inline size_t find_horizon(NameFilter *filter, Span text) {
    int nesting = 0;
    for (size_t end = text.len; end > 0;) {
        size_t start = end - MIN(end, STRETCH);
        char padded[STRETCH];
        Stretch stretch = classify(stretch_of(span_slice(text, start, end), padded));
        nesting += stretch.nesting;
        // Deep nesting must be walked, to be reported.
        if (ABS(nesting) > JSON_MAX_DEPTH / 2)
            return text.len;
        if (stretch.risky)
            return end;
        size_t horizon = 0;
        for (uint64_t colons = stretch.colons; colons; colons &= colons - 1) {
            size_t colon = start + (unsigned)__builtin_ctzll(colons);
            if (follows_wanted_name(filter, text, colon))
                horizon = colon + 1;
        }
        if (horizon)
            return horizon;
        end = start;
    }
    return 0;
}

FOR_WIDE_CPU __attribute__((flatten)) static size_t find_horizon_widely(NameFilter *filter,
                                                                        Span text) {
    return find_horizon(filter, text);
}

size_t name_filter_horizon(NameFilter *filter, Span text) {
    return cpu_is_wide() ? find_horizon_widely(filter, text) : find_horizon(filter, text);
}
