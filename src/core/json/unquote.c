#include "core/json/unquote.h"

#include "core/base/wide_vector.h"
#include "core/json/escape.h"

enum {
    WIDTH = sizeof(ByteVector)
};

static inline uint32_t bits_of_byte(ByteVector block, uint8_t byte) {
    return (uint32_t)byte_vector_bits((ByteVector)(block == byte));
}

size_t json_end_of_escaped(Span text, size_t at) {
    while (at + 1 < text.len && text.ptr[at] == '\\') {
        // JSON in a string has an escape every few bytes, so whole blocks of those are passed over.
        size_t start = at;
        while (at + WIDTH < text.len) {
            ByteVector block = byte_vector_load(text.ptr + at);
            uint32_t backslashes = bits_of_byte(block, '\\');
            uint32_t escaped = backslashes << 1;
            if (byte_vector_bits((ByteVector)(block < ' ')) | (backslashes & escaped) |
                (bits_of_byte(block, '"') & ~escaped))
                break;
            at += WIDTH + (escaped >> WIDTH);
        }
        at = json_next_mark(text, at == start ? at + 2 : at);
    }
    return at;
}

#ifdef __x86_64__
#include <immintrin.h>

// For each set of places among eight bytes, the shuffle that keeps just those.
static char narrowings[256][8];

__attribute__((constructor)) static void fill_narrowings(void) {
    for (unsigned places = 0; places < 256; places++) {
        for (char at = 0, *to = narrowings[places]; at < 8; at++) {
            if (places >> at & 1)
                *to++ = at;
        }
    }
}

FOR_WIDE_CPU static inline char *narrow(char *to, __m128i bytes, uint8_t kept) {
    __m128i shuffle = _mm_loadl_epi64((const __m128i *)narrowings[kept]);
    _mm_storel_epi64((__m128i *)to, _mm_shuffle_epi8(bytes, shuffle));
    return to + __builtin_popcount(kept);
}

FOR_WIDE_CPU static inline char *narrow_block(char *to, __m256i block, uint32_t kept) {
    __m128i low = _mm256_castsi256_si128(block);
    __m128i high = _mm256_extracti128_si256(block, 1);
    to = narrow(to, low, (uint8_t)kept);
    to = narrow(to, _mm_srli_si128(low, 8), (uint8_t)(kept >> 8));
    to = narrow(to, high, (uint8_t)(kept >> 16));
    return narrow(to, _mm_srli_si128(high, 8), (uint8_t)(kept >> 24));
}

// Four bits that tell the letters of the commonest escapes apart.
#define SLOT(letter) ((letter) >> 1 & 15)

FOR_WIDE_CPU static inline __m256i look_up(const char table[WIDTH], __m256i block) {
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256((__m128i)byte_vector_load(table)),
                               _mm256_srli_epi16(block, 1) & _mm256_set1_epi8(15));
}

// Goes on through the escapes of quotes and white space, which are nearly all that there are. A
// byte is taken for escaped if a backslash is before it, so there must be none before the first.
FOR_WIDE_CPU static void unescape_blocks(Span text, JsonUnescaping *done) {
    static const char letters[WIDTH] = {
        [0] = '"', [SLOT('"')] = '"', [SLOT('n')] = 'n', [SLOT('r')] = 'r', [SLOT('t')] = 't'};
    static const char meant[WIDTH] = {
        [SLOT('"')] = '"', [SLOT('n')] = '\n', [SLOT('r')] = '\r', [SLOT('t')] = '\t'};
    const __m256i backslash = _mm256_set1_epi8('\\');
    const char *from = text.ptr + done->at;
    char *to = done->to;
    for (size_t left = (text.len - done->at) / sizeof(__m256i); left; left--) {
        __m256i block = _mm256_loadu_si256((const __m256i *)from);
        __m256i escaped =
            _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)(from - 1)), backslash);
        __m256i ends = _mm256_cmpeq_epi8(block, _mm256_set1_epi8('"')) |
                       _mm256_cmpeq_epi8(_mm256_min_epu8(block, _mm256_set1_epi8(' ' - 1)), block);
        __m256i is_common = _mm256_cmpeq_epi8(look_up(letters, block), block);
        uint32_t stops = (uint32_t)_mm256_movemask_epi8(_mm256_andnot_si256(escaped, ends) |
                                                        _mm256_andnot_si256(is_common, escaped));
        uint32_t kept = ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(block, backslash));
        block = _mm256_blendv_epi8(block, look_up(meant, block), escaped);
        if (stops) {
            to = narrow_block(to, block, kept & ~stops & (stops - 1));
            from += __builtin_ctz(stops);
            break;
        }
        to = narrow_block(to, block, kept);
        from += sizeof block;
    }
    // A backslash at the end is read again, with its letter.
    done->at = (size_t)(from - text.ptr) - (from[-1] == '\\');
    done->to = to;
}

static inline void unescape_common(Span text, JsonUnescaping *done) {
    if (done->at && text.ptr[done->at - 1] != '\\' && cpu_is_wide())
        unescape_blocks(text, done);
}
#else
static inline void unescape_common(Span text G_GNUC_UNUSED, JsonUnescaping *done G_GNUC_UNUSED) {}
#endif

// Up to the next mark.
static inline void copy_unmarked(Span text, JsonUnescaping *done) {
    size_t at = done->at;
    char *to = done->to;
    uint64_t marks = 0;
    while (!marks && at + WIDTH <= text.len) {
        ByteVector block = byte_vector_load(text.ptr + at);
        memcpy(to, &block, WIDTH);
        marks = json_marks(block);
        size_t len = marks ? (size_t)__builtin_ctzll(marks) : WIDTH;
        at += len;
        to += len;
    }
    done->at = marks ? at : json_next_mark(text, at);
    done->to = marks ? to : mempcpy(to, text.ptr + at, done->at - at);
}

static bool is_usual_escape(Span escape, gunichar point) {
    char usual[JSON_LONGEST_ESCAPE];
    return json_needs_escape(JSON_TO_ONE_LINE, point) &&
           (escape.len == strlen("\\n") ||
            span_equal(escape, (Span){usual, json_write_escape(usual, point, 0)}));
}

// No escape is shorter than what it stands for.
JsonUnescaping json_unescape_from(Span text, size_t at, char *to) {
    JsonUnescaping done = {at, to, false};
    for (;;) {
        unescape_common(text, &done);
        copy_unmarked(text, &done);
        Span rest = span_from(text, done.at);
        gunichar point = 0;
        if (span_at(rest, 0) != '\\' || !(rest.len = json_read_escape(rest, &point)))
            return done;
        done.has_unusual_escape = done.has_unusual_escape || !is_usual_escape(rest, point);
        done.at += rest.len;
        if (point < 0x80)
            *done.to++ = (char)point;
        else
            done.to += g_unichar_to_utf8(point, done.to);
    }
}

Span json_unescape(Arena *arena, Span raw) {
    char *text = arena_take(arena, raw.len + 1);
    JsonUnescaping done = json_unescape_from(raw, 0, text);
    *done.to = '\0';
    return done.at == raw.len ? span_between(text, done.to) : SPAN_ABSENT;
}
