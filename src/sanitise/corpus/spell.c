#include "sanitise/corpus/spell.h"

#include <stdio.h>

// What one byte becomes. It is stored whole and the cursor moves by `len`, so that
// escapes cost no mispredicted branches.
typedef struct {
    char text[7];
    uint8_t len;
} Spelling;

typedef signed char Block __attribute__((vector_size(16)));

static Spelling spellings[2][256]; // by Alphabet

static Spelling spell_code_point(unsigned code) {
    static const char named[] = "\"\\\b\f\n\r\t";
    static const char letters[] = "\"\\bfnrt";
    Spelling spelling = {0};
    int len = 0;
    if (byte_in((char)code, named))
        len = snprintf(spelling.text, sizeof spelling.text, "\\%c",
                       letters[strchr(named, (char)code) - named]);
    else if (code < 0x20 || code == 0x85)
        len = snprintf(spelling.text, sizeof spelling.text, "\\u%04x", code);
    else
        len = g_unichar_to_utf8(code, spelling.text);
    spelling.len = (uint8_t)len;
    return spelling;
}

__attribute__((constructor)) static void fill_spellings(void) {
    for (unsigned byte = 0; byte < 256; byte++) {
        spellings[ALPHABET_LATIN1][byte] = spell_code_point(byte);
        spellings[ALPHABET_UTF8][byte] =
            byte < 0x80 ? spellings[ALPHABET_LATIN1][byte] : (Spelling){{(char)byte}, 1};
    }
}

static inline Block load_block(const char *bytes) {
    Block block;
    memcpy(&block, bytes, sizeof block);
    return block;
}

static inline uint64_t fold_block(Block block) {
    uint64_t halves[2];
    memcpy(halves, &block, sizeof halves);
    return halves[0] | halves[1];
}

static inline char *spell_bytes(char *to, const char *from, size_t len, const Spelling *table) {
    for (size_t i = 0; i < len; i++) {
        const Spelling *spelling = &table[(uint8_t)from[i]];
        memcpy(to, spelling, sizeof *spelling);
        to += spelling->len;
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
                                                             const Spelling *table) {
    const __m128i backslashes = _mm_set1_epi8('\\');
    for (size_t at = 0; at < blocks.len; at += sizeof(Block)) {
        Block block = load_block(blocks.ptr + at);
        // The bytes are signed, so those past ASCII are below a space too.
        if (_mm_movemask_epi8((__m128i)(block < ' '))) {
            to = spell_bytes(to, blocks.ptr + at, sizeof block, table);
            continue;
        }
        unsigned places = (unsigned)_mm_movemask_epi8((__m128i)((block == '"') | (block == '\\')));
        to = widen(to, _mm_unpacklo_epi64((__m128i)block, backslashes), places & 0xff);
        to = widen(to, _mm_unpackhi_epi64((__m128i)block, backslashes), places >> 8);
    }
    return to;
}

static char *spell_blocks(char *to, Span blocks, const Spelling *table) {
    return __builtin_cpu_supports("ssse3") ? shuffle_blocks(to, blocks, table)
                                           : spell_bytes(to, blocks.ptr, blocks.len, table);
}
#else
static char *spell_blocks(char *to, Span blocks, const Spelling *table) {
    return spell_bytes(to, blocks.ptr, blocks.len, table);
}
#endif

char *spell_json(char *to, Span bytes, Alphabet alphabet) {
    size_t in_blocks = bytes.len - bytes.len % sizeof(Block);
    if (in_blocks)
        to = spell_blocks(to, span_slice(bytes, 0, in_blocks), spellings[alphabet]);
    return spell_bytes(to, bytes.ptr + in_blocks, bytes.len - in_blocks, spellings[alphabet]);
}

static inline bool is_plain(Block block) {
    return !fold_block((block < ' ') | (block == '"') | (block == '\\'));
}

// The two ends of `size` bytes cover the text, so there is no loop whose length must be predicted.
static inline bool copy_ends(char *to, Span bytes, size_t size) {
    typedef uint64_t Words __attribute__((vector_size(sizeof(Block))));
    const uint64_t spaces = 0x2020202020202020U;
    uint64_t first = spaces;
    uint64_t last = spaces;
    memcpy(to, memcpy(&first, bytes.ptr, size), size);
    memcpy(to + bytes.len - size, memcpy(&last, bytes.ptr + bytes.len - size, size), size);
    return is_plain((Block)(Words){first, last});
}

bool spell_plainly(char *to, Span bytes) {
    if (bytes.len < 8)
        return bytes.len >= 4 && copy_ends(to, bytes, 4);
    if (bytes.len <= 16)
        return copy_ends(to, bytes, 8);
    size_t rest = bytes.len - 16;
    return bytes.len <= LONGEST_PLAIN && copy_ends(to, span_slice(bytes, 0, 16), 8) &&
           copy_ends(to + rest, span_from(bytes, rest), 8);
}

bool spell_is_ascii(Span bytes) {
    Block seen = {0};
    size_t at = 0;
    for (; at + sizeof seen <= bytes.len; at += sizeof seen)
        seen |= load_block(bytes.ptr + at);
    uint64_t bits = fold_block(seen);
    for (; at < bytes.len; at++)
        bits |= (uint8_t)bytes.ptr[at];
    return (bits & 0x8080808080808080) == 0;
}
