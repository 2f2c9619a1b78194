// There are three tests. With wide vectors, only runs of the bytes that starts hold are looked at.
// There, every fourth position is tried against the five-byte pieces of starts. The positions that
// pass ask a Bloom filter about their eight bytes.
#include "sanitise/redact/start_filter.h"

enum {
    SMALLEST_FILTER_BITS = 8,
    STARTS_PER_WORD = 2,
    PIECE = 5,
    STRIDE = START_BYTES - PIECE + 1,
    PIECE_WORDS_BITS = 2, // the pieces' bitmap is four times the size of the Bloom filter
    STARTS_IN_A_STRETCH = STRETCH - START_BYTES
};

static inline uint64_t bit_at(uint64_t mixed, unsigned shift) {
    return (uint64_t)1 << (mixed >> shift & 63);
}

static inline uint64_t word_mask(uint64_t mixed) {
    return bit_at(mixed, 34) | bit_at(mixed, 28) | bit_at(mixed, 22);
}

// Of the piece that is the last bytes of `word`.
static inline uint64_t piece_bit(const StartFilter *filter, uint64_t word) {
    uint64_t piece = word >> 8 * (sizeof word - PIECE);
    return piece * 0x9e3779b97f4a7c15U >> (64 - 6 - PIECE_WORDS_BITS - filter->bits);
}

void start_filter_clear(StartFilter *filter) {
    g_free(filter->pieces);
    g_free(filter->words);
    *filter = (StartFilter){0};
}

bool start_filter_has_room(const StartFilter *filter, size_t count) {
    return count <= (size_t)STARTS_PER_WORD << filter->bits;
}

void start_filter_reset(StartFilter *filter, size_t count) {
    start_filter_clear(filter);
    for (filter->bits = SMALLEST_FILTER_BITS; !start_filter_has_room(filter, count);)
        filter->bits++;
    filter->pieces = g_new0(uint64_t, (size_t)1 << (filter->bits + PIECE_WORDS_BITS));
    filter->words = g_new0(uint64_t, (size_t)1 << filter->bits);
}

void start_filter_add(StartFilter *filter, uint64_t start) {
    for (size_t i = 0; i < START_BYTES; i++)
        byte_set_add(&filter->bytes, (char)(start >> 8 * i));
    for (size_t offset = 0; offset < STRIDE; offset++) {
        uint64_t bit = piece_bit(filter, start << 8 * offset);
        filter->pieces[bit / 64] |= bit_at(bit, 0);
    }
    uint64_t mixed = start_mix(start);
    filter->words[mixed >> (64 - filter->bits)] |= word_mask(mixed);
}

static inline bool may_start_at(const StartFilter *filter, Span text, size_t at) {
    uint64_t mixed = start_mix(span_word(text, at));
    uint64_t mask = word_mask(mixed);
    return (filter->words[mixed >> (64 - filter->bits)] & mask) == mask;
}

// Whether one may stand at `at`, or within the stride after it.
static inline bool has_piece(const StartFilter *filter, Span text, size_t at) {
    uint64_t bit = piece_bit(filter, span_word(text, at));
    return filter->pieces[bit / 64] >> bit % 64 & 1;
}

static inline size_t next_in_stride(const StartFilter *filter, Span text, size_t first) {
    for (size_t at = first; at < first + STRIDE && at + START_BYTES <= text.len; at++) {
        if (may_start_at(filter, text, at))
            return at;
    }
    return SPAN_NOT_FOUND;
}

static size_t next_by_strides(const StartFilter *filter, Span text, size_t at) {
    for (; at + START_BYTES <= text.len; at += STRIDE) {
        size_t found = G_UNLIKELY(has_piece(filter, text, at)) ? next_in_stride(filter, text, at)
                                                               : SPAN_NOT_FOUND;
        if (found != SPAN_NOT_FOUND)
            return found;
    }
    return SPAN_NOT_FOUND;
}

// A bit for the first byte of each stride in which eight members start.
static inline uint64_t strides_with_run(uint64_t members) {
    uint64_t starts = members & members >> 1;
    starts &= starts >> 2;
    starts &= starts >> 4;
    starts |= starts >> 1;
    starts |= starts >> 2;
    return starts & (uint64_t)0x1111111111111111 >> (STRETCH - STARTS_IN_A_STRETCH);
}

FOR_WIDE_CPU static size_t next_widely(const StartFilter *filter, Span text, size_t at) {
    const StartFilter own = *filter;
    for (; at + STRETCH <= text.len; at += STARTS_IN_A_STRETCH) {
        uint64_t strides = strides_with_run(byte_set_bits(&own.bytes, text.ptr + at));
        for (; strides; strides &= strides - 1) {
            size_t first = at + (unsigned)__builtin_ctzll(strides);
            size_t found = G_UNLIKELY(has_piece(&own, text, first))
                               ? next_in_stride(&own, text, first)
                               : SPAN_NOT_FOUND;
            if (found != SPAN_NOT_FOUND)
                return found;
        }
    }
    return next_by_strides(filter, text, at);
}

size_t start_filter_next(const StartFilter *filter, Span text, size_t at) {
    return at + STRETCH <= text.len && cpu_is_wide() ? next_widely(filter, text, at)
                                                     : next_by_strides(filter, text, at);
}
