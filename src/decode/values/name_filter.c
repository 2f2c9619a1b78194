#include "decode/values/name_filter.h"

#include "core/base/wide_vector.h"
#include "core/json/json.h"

bool name_filter_wants(const NameFilter *filter, Span name) {
    return names_cookies(name) || filter->wants(name, filter->context);
}

static inline NameFilterKey *slot_for(NameFilter *filter, NameFilterKey key) {
    uint64_t mixed = (key.last + key.before) * 0x9e3779b97f4a7c15U;
    return &filter->unwanted[mixed >> (64 - NAME_FILTER_SLOT_BITS)];
}

// The sixteen bytes before `end` from their last quote on, or zeroes if they have none.
static inline NameFilterKey key_before(const char *end) {
    static const uint8_t masks[2 * sizeof(ByteVector)] = {
        [sizeof(ByteVector)... 2 * sizeof(ByteVector) - 1] = 0xff};
    ByteVector bytes = byte_vector_load(end - sizeof bytes);
    uint32_t quotes = (uint32_t)byte_vector_bits((ByteVector)(bytes == '"'));
    size_t kept = quotes ? (size_t)__builtin_clz(quotes << sizeof bytes) + 1 : 0;
    bytes &= byte_vector_load((const char *)masks + kept);
    NameFilterKey key;
    memcpy(&key, &bytes, sizeof key);
    return key;
}

// A bit for each byte of a stretch.
typedef struct {
    uint64_t colons;
    uint64_t risky; // it may start a pair, a tag, an escape, a quotation or user info
    uint64_t opening;
    uint64_t closing;
} Stretch;

#define CLASSIFY(Vector, load, bits_of, bytes)                                                     \
    Stretch stretch = {0};                                                                         \
    Vector risky = {0};                                                                            \
    _Pragma("GCC unroll 4") for (unsigned shift = 0; shift < STRETCH; shift += sizeof(Vector)) {   \
        Vector block = load((bytes) + shift);                                                      \
        stretch.colons |= bits_of((Vector)(block == ':')) << shift;                                \
        risky |= (Vector)(((Vector)(block - '%') <= 2) | ((block | 1) == '=') | (block == '@') |   \
                          (block == '\\'));                                                        \
        stretch.opening |= bits_of((Vector)((block | 0x20) == '{')) << shift;                      \
        stretch.closing |= bits_of((Vector)((block | 0x20) == '}')) << shift;                      \
    }                                                                                              \
    stretch.risky = bits_of(risky);                                                                \
    return stretch

static inline Stretch classify(const char *bytes) {
    CLASSIFY(ByteVector, byte_vector_load, byte_vector_bits, bytes);
}

FOR_WIDE_CPU static inline Stretch classify_widely(const char *bytes) {
    CLASSIFY(WideVector, wide_vector_load, wide_vector_bits, bytes);
}

// All but digits and + - . T.
static inline ByteVector outside_times(ByteVector bytes) {
    return ~(byte_vector_digits(bytes) |
             (ByteVector)((bytes == '+') | (bytes == '-') | (bytes == '.') | (bytes == 'T')));
}

// As in 12:30 and 2026-01-31T12:30. The digits of secret01:7f3a end a name.
static inline bool is_in_time(Span text, size_t colon) {
    if (colon < 2 || !span_is_digits(span_slice(text, colon - 2, colon)) ||
        !g_ascii_isdigit(span_at(text, colon + 1)))
        return false;
    size_t start = bytes_find_last(text.ptr, colon, outside_times);
    return start && byte_in(text.ptr[start - 1], "\": ") && g_ascii_isdigit(text.ptr[start]);
}

static bool is_idle_colon(Span text, size_t at) {
    return span_starts_with(span_from(text, at), SPAN("://")) || is_in_time(text, at);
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
    NameFilterKey key = colon > sizeof key ? key_before(text.ptr + colon - 1) : (NameFilterKey){0};
    const NameFilterKey *slot = slot_for(filter, key);
    if (G_LIKELY(key.last && slot->last == key.last && slot->before == key.before))
        return false;
    return ask_about_key(filter, span_slice(text, 0, colon - 1), key);
}

ALWAYS_INLINE size_t find_wanted_end(NameFilter *filter, Span text,
                                     Stretch (*classify_stretch)(const char *bytes)) {
    int nesting = 0;
    for (size_t end = text.len; end > 0;) {
        size_t start = end - MIN(end, STRETCH);
        char padded[STRETCH];
        Stretch stretch = classify_stretch(stretch_of(span_slice(text, start, end), padded));
        nesting += __builtin_popcountll(stretch.opening) - __builtin_popcountll(stretch.closing);
        // Deep nesting must be walked, to be reported.
        if (ABS(nesting) > JSON_MAX_DEPTH / 2)
            return text.len;
        if (stretch.risky)
            return end;
        size_t wanted_end = 0;
        for (uint64_t colons = stretch.colons; colons; colons &= colons - 1) {
            size_t colon = start + (unsigned)__builtin_ctzll(colons);
            if (follows_wanted_name(filter, text, colon))
                wanted_end = colon + 1;
        }
        if (wanted_end)
            return wanted_end;
        end = start;
    }
    return 0;
}

FOR_WIDE_CPU __attribute__((flatten)) static size_t find_wanted_end_widely(NameFilter *filter,
                                                                           Span text) {
    return find_wanted_end(filter, text, classify_widely);
}

size_t name_filter_end(NameFilter *filter, Span text) {
    return cpu_is_wide() ? find_wanted_end_widely(filter, text)
                         : find_wanted_end(filter, text, classify);
}
