#include "core/json/unquote.h"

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

// How far the reading and the writing have come.
typedef struct {
    size_t at;
    char *to;
} Unescaping;

#ifdef __x86_64__
#include <tmmintrin.h>

// For each set of places among eight bytes, the shuffle that leaves those out.
static struct {
    char shuffles[256][8];
    uint8_t lens[256];
} narrowing;

__attribute__((constructor)) static void fill_narrowing(void) {
    for (unsigned places = 0; places < 256; places++) {
        for (char at = 0; at < 8; at++) {
            if (!(places >> at & 1))
                narrowing.shuffles[places][narrowing.lens[places]++] = at;
        }
    }
}

__attribute__((target("ssse3"))) static inline char *narrow(char *to, __m128i half,
                                                            unsigned places) {
    __m128i shuffle = _mm_loadl_epi64((const __m128i *)narrowing.shuffles[places]);
    _mm_storel_epi64((__m128i *)to, _mm_shuffle_epi8(half, shuffle));
    return to + narrowing.lens[places];
}

// Takes blocks while they have no escapes but those of quotes and white space, as most have.
__attribute__((target("ssse3"))) static Unescaping narrow_blocks(Span raw, Unescaping done) {
    static const char by_letter[WIDTH] = {
        ['n' % WIDTH] = '\n', ['r' % WIDTH] = '\r', ['t' % WIDTH] = '\t'};
    ByteVector meant = byte_vector_load(by_letter);
    while (done.at + WIDTH <= raw.len) {
        ByteVector block = byte_vector_load(raw.ptr + done.at);
        __m128i backslashes = (__m128i)(block == '\\');
        unsigned places = (unsigned)_mm_movemask_epi8(backslashes);
        if (!places) {
            done = (Unescaping){done.at + WIDTH, mempcpy(done.to, &block, WIDTH)};
            continue;
        }
        ByteVector letters = (ByteVector)_mm_slli_si128(backslashes, 1);
        ByteVector spaces =
            letters & (ByteVector)((block == 'n') | (block == 'r') | (block == 't'));
        if (byte_vector_bits(letters & ~spaces & (ByteVector)(block != '"')))
            break;
        __m128i text =
            (__m128i)((block & ~spaces) |
                      ((ByteVector)_mm_shuffle_epi8((__m128i)meant, (__m128i)block) & spaces));
        done.to = narrow(done.to, text, places & 0xff);
        done.to = narrow(done.to, _mm_srli_si128(text, WIDTH / 2), places >> 8);
        // A backslash at the end is read again, with its letter.
        done.at += WIDTH - (places >> (WIDTH - 1));
    }
    return done;
}

static Unescaping unescape_blocks(Span raw, Unescaping done) {
    return __builtin_cpu_supports("ssse3") ? narrow_blocks(raw, done) : done;
}
#else
static Unescaping unescape_blocks(Span raw G_GNUC_UNUSED, Unescaping done) {
    return done;
}
#endif

// No escape is shorter than what it stands for.
Span json_unescape(Arena *arena, Span raw) {
    char *text = arena_take(arena, raw.len + 1);
    Unescaping done = {0, text};
    while ((done = unescape_blocks(raw, done)).at < raw.len) {
        Span rest = span_from(raw, done.at);
        size_t plain = MIN(span_find_byte(rest, '\\'), rest.len);
        done.to = mempcpy(done.to, rest.ptr, plain);
        done.at += plain;
        while (span_at(raw, done.at) == '\\') {
            gunichar point = 0;
            size_t escape_len = json_read_escape(span_from(raw, done.at), &point);
            if (!escape_len)
                return SPAN_ABSENT;
            done.at += escape_len;
            if (point < 0x80)
                *done.to++ = (char)point;
            else
                done.to += g_unichar_to_utf8(point, done.to);
        }
    }
    *done.to = '\0';
    return span_between(text, done.to);
}
