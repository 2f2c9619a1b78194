#include "core/json/escape_bytes.h"

#include "core/base/wide_vector.h"

// What one byte becomes. It is stored whole and the cursor moves by `len`, so that
// escapes cost no mispredicted branches.
typedef struct {
    char text[7];
    uint8_t len;
} EscapedByte;

static EscapedByte tables[JSON_ESCAPINGS][2][256]; // by Charset in the middle

static EscapedByte escape_latin1(JsonEscaping escaping, gunichar point) {
    char text[JSON_LONGEST_ESCAPE];
    unsigned flags = escaping == JSON_MINIMAL ? JSON_ESCAPE_UPPER_CASE : 0;
    size_t len = json_needs_escape(escaping, point) ? json_write_escape(text, point, flags)
                                                    : (size_t)g_unichar_to_utf8(point, text);
    EscapedByte escaped = {.len = (uint8_t)len};
    memcpy(escaped.text, text, len);
    return escaped;
}

__attribute__((constructor)) static void fill_tables(void) {
    for (JsonEscaping escaping = 0; escaping < JSON_ESCAPINGS; escaping++) {
        for (unsigned byte = 0; byte < 256; byte++) {
            EscapedByte latin1 = escape_latin1(escaping, byte);
            tables[escaping][CHARSET_LATIN1][byte] = latin1;
            tables[escaping][CHARSET_UTF8][byte] =
                byte < 0x80 ? latin1 : (EscapedByte){{(char)byte}, 1};
        }
    }
}

static inline char *escape_each(char *to, const char *from, size_t len, const EscapedByte *table) {
    for (size_t i = 0; i < len; i++) {
        const EscapedByte *escaped = &table[(uint8_t)from[i]];
        memcpy(to, escaped, sizeof *escaped);
        to += escaped->len;
    }
    return to;
}

#ifdef __x86_64__
#include <immintrin.h>

// A JSON body has a quote every few bytes. For each set of places among eight bytes, this is the
// shuffle that puts a backslash, found at index 8, before each.
static char shuffles[256][16];

__attribute__((constructor)) static void fill_shuffles(void) {
    for (unsigned places = 0; places < 256; places++) {
        char *next = shuffles[places];
        for (char at = 0; at < 8; at++) {
            if (places >> at & 1)
                *next++ = 8;
            *next++ = at;
        }
    }
}

FOR_WIDE_CPU static inline __m128i shuffle_for(uint32_t places) {
    return _mm_loadu_si128((const __m128i *)shuffles[places & 0xff]);
}

// A wide shuffle takes each half apart, so this widens the eight bytes at `shift` of both.
FOR_WIDE_CPU static inline __m256i widen(__m256i bytes, uint32_t places, unsigned shift) {
    return _mm256_shuffle_epi8(
        bytes, _mm256_set_m128i(shuffle_for(places >> (shift + 16)), shuffle_for(places >> shift)));
}

FOR_WIDE_CPU static inline char *put_widened(char *to, __m128i widened, uint32_t places) {
    _mm_storeu_si128((__m128i *)to, widened);
    return to + 8 + __builtin_popcount(places & 0xff);
}

FOR_WIDE_CPU static char *shuffle_blocks(char *to, Span blocks, const EscapedByte *table) {
    const __m256i backslashes = _mm256_set1_epi8('\\');
    // By a byte's low four bits: the one of these five bytes that has them, and its escape's
    // letter.
    // An unused place has a byte that cannot lead to it.
    const __m256i escaped = _mm256_broadcastsi128_si256(
        (__m128i)(ByteVector){1, 0, '"', 0, 0, 0, 0, 0, 0, '\t', '\n', 0, '\\', '\r'});
    const __m256i letters = _mm256_broadcastsi128_si256(
        (__m128i)(ByteVector){0, 0, '"', 0, 0, 0, 0, 0, 0, 't', 'n', 0, '\\', 'r'});
    const uint32_t copied = table[0x80].len == 1 ? UINT32_MAX : 0; // past ASCII
    for (size_t at = 0; at < blocks.len; at += sizeof(__m256i)) {
        __m256i block = (__m256i)wide_vector_load(blocks.ptr + at);
        __m256i is_escaped = _mm256_cmpeq_epi8(_mm256_shuffle_epi8(escaped, block), block);
        uint32_t places = (uint32_t)_mm256_movemask_epi8(is_escaped);
        // As json_unprintable.
        uint32_t others = (uint32_t)_mm256_movemask_epi8(
            _mm256_cmpgt_epi8(_mm256_set1_epi8(' ' + 1), (__m256i)((WideVector)block + 1)));
        if (others & ~places & ~((uint32_t)_mm256_movemask_epi8(block) & copied)) {
            to = escape_each(to, blocks.ptr + at, sizeof block, table);
            continue;
        }
        block = _mm256_blendv_epi8(block, _mm256_shuffle_epi8(letters, block), is_escaped);
        __m256i first = widen(_mm256_unpacklo_epi64(block, backslashes), places, 0);
        __m256i second = widen(_mm256_unpackhi_epi64(block, backslashes), places, 8);
        to = put_widened(to, _mm256_castsi256_si128(first), places);
        to = put_widened(to, _mm256_castsi256_si128(second), places >> 8);
        to = put_widened(to, _mm256_extracti128_si256(first, 1), places >> 16);
        to = put_widened(to, _mm256_extracti128_si256(second, 1), places >> 24);
    }
    return to;
}

static char *escape_blocks(char *to, Span blocks, const EscapedByte *table) {
    return cpu_is_wide() ? shuffle_blocks(to, blocks, table)
                         : escape_each(to, blocks.ptr, blocks.len, table);
}
#else
static char *escape_blocks(char *to, Span blocks, const EscapedByte *table) {
    return escape_each(to, blocks.ptr, blocks.len, table);
}
#endif

char *json_escape_bytes(char *to, Span bytes, Charset charset, JsonEscaping escaping) {
    const EscapedByte *table = tables[escaping][charset];
    size_t in_blocks = bytes.len - bytes.len % sizeof(WideVector);
    if (in_blocks)
        to = escape_blocks(to, span_slice(bytes, 0, in_blocks), table);
    return escape_each(to, bytes.ptr + in_blocks, bytes.len - in_blocks, table);
}
