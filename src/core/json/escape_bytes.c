#include "core/json/escape_bytes.h"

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
#include <tmmintrin.h>

// A JSON body has a quote every few bytes. For each set of places among eight bytes, this is the
// shuffle that puts a backslash, found at index 8, before each.
static struct {
    char shuffles[256][16];
    uint8_t lens[256];
} widening;

__attribute__((constructor)) static void fill_widening(void) {
    for (unsigned places = 0; places < 256; places++) {
        for (char at = 0; at < 8; at++) {
            if (places >> at & 1)
                widening.shuffles[places][widening.lens[places]++] = 8;
            widening.shuffles[places][widening.lens[places]++] = at;
        }
    }
}

__attribute__((target("ssse3"))) static inline char *widen(char *to, __m128i half,
                                                           unsigned places) {
    __m128i shuffle = _mm_loadu_si128((const __m128i *)widening.shuffles[places]);
    _mm_storeu_si128((__m128i *)to, _mm_shuffle_epi8(half, shuffle));
    return to + widening.lens[places];
}

__attribute__((target("ssse3"))) static char *shuffle_blocks(char *to, Span blocks,
                                                             const EscapedByte *table) {
    const __m128i backslashes = _mm_set1_epi8('\\');
    const ByteVector letters = {0, 0, 0, 0, 0, 0, 0, 0, 0, 't', 'n', 0, 0, 'r'}; // by the byte
    bool copies_high_bytes = table[0x80].len == 1;
    for (size_t at = 0; at < blocks.len; at += sizeof(ByteVector)) {
        ByteVector block = byte_vector_load(blocks.ptr + at);
        unsigned places = (unsigned)_mm_movemask_epi8((__m128i)((block == '"') | (block == '\\')));
        unsigned others = (unsigned)_mm_movemask_epi8((__m128i)json_unprintable(block));
        if (others) {
            ByteVector spaces = (ByteVector)((block == '\t') | (block == '\n') | (block == '\r'));
            unsigned lettered = (unsigned)_mm_movemask_epi8((__m128i)spaces);
            unsigned copied = copies_high_bytes ? (unsigned)_mm_movemask_epi8((__m128i)block) : 0;
            if (others != (lettered | copied)) {
                to = escape_each(to, blocks.ptr + at, sizeof block, table);
                continue;
            }
            block = (block & ~spaces) |
                    ((ByteVector)_mm_shuffle_epi8((__m128i)letters, (__m128i)block) & spaces);
            places |= lettered;
        }
        to = widen(to, _mm_unpacklo_epi64((__m128i)block, backslashes), places & 0xff);
        to = widen(to, _mm_unpackhi_epi64((__m128i)block, backslashes), places >> 8);
    }
    return to;
}

static char *escape_blocks(char *to, Span blocks, const EscapedByte *table) {
    return __builtin_cpu_supports("ssse3") ? shuffle_blocks(to, blocks, table)
                                           : escape_each(to, blocks.ptr, blocks.len, table);
}
#else
static char *escape_blocks(char *to, Span blocks, const EscapedByte *table) {
    return escape_each(to, blocks.ptr, blocks.len, table);
}
#endif

char *json_escape_bytes(char *to, Span bytes, Charset charset, JsonEscaping escaping) {
    const EscapedByte *table = tables[escaping][charset];
    size_t in_blocks = bytes.len - bytes.len % sizeof(ByteVector);
    if (in_blocks)
        to = escape_blocks(to, span_slice(bytes, 0, in_blocks), table);
    return escape_each(to, bytes.ptr + in_blocks, bytes.len - in_blocks, table);
}
