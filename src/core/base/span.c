#include "core/base/span.h"

#include "core/base/byte_vector.h"
#include "core/base/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    ASCII_STEP = 64,
    LONGEST_SHORT_KEY = 32,
    LONGEST_HASHED_INLINE = 240 // XXH3 uses vectors past this
};

size_t span_find(Span span, Span needle) {
    const char *found = span.len ? memmem(span.ptr, span.len, needle.ptr, needle.len) : NULL;
    return found ? (size_t)(found - span.ptr) : SPAN_NOT_FOUND;
}

size_t span_find_nocase(Span span, Span needle) {
    for (size_t i = 0; i + needle.len <= span.len; i++) {
        if (span_starts_with_nocase(span_from(span, i), needle))
            return i;
    }
    return SPAN_NOT_FOUND;
}

bool span_split(Span *rest, char separator, Span *piece) {
    if (!rest->ptr)
        return false;
    size_t at = span_find_byte(*rest, separator);
    *piece = at == SPAN_NOT_FOUND ? *rest : span_slice(*rest, 0, at);
    *rest = at == SPAN_NOT_FOUND ? SPAN_ABSENT : span_from(*rest, at + 1);
    return true;
}

int span_compare(Span a, Span b) {
    size_t shared = MIN(a.len, b.len);
    int order = shared ? memcmp(a.ptr, b.ptr, shared) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

int span_compare_items(const void *a, const void *b) {
    return span_compare(*(const Span *)a, *(const Span *)b);
}

bool span_is_digits(Span span) {
    for (size_t i = 0; i < span.len; i++) {
        if (!g_ascii_isdigit(span.ptr[i]))
            return false;
    }
    return span.len > 0;
}

bool span_to_uint64(Span span, uint64_t *number) {
    if (!span_is_digits(span))
        return false;
    uint64_t sum = 0;
    for (size_t i = 0; i < span.len; i++) {
        if (__builtin_mul_overflow(sum, 10U, &sum) ||
            __builtin_add_overflow(sum, (unsigned)(span.ptr[i] - '0'), &sum))
            return false;
    }
    *number = sum;
    return true;
}

static inline bool has_high_byte(const char *bytes, size_t len) {
    ByteVector all = {0};
#pragma GCC unroll 8
    for (size_t at = 0; at < len; at += sizeof all)
        all |= byte_vector_load(bytes + at);
    return byte_vector_bits((ByteVector)(all >= 0x80));
}

size_t span_skip_ascii(Span span, size_t start) {
    while (start + ASCII_STEP <= span.len && !has_high_byte(span.ptr + start, ASCII_STEP))
        start += ASCII_STEP;
    for (; start + sizeof(ByteVector) <= span.len; start += sizeof(ByteVector)) {
        uint64_t high = byte_vector_bits((ByteVector)(byte_vector_load(span.ptr + start) >= 0x80));
        if (high)
            return start + (size_t)__builtin_ctzll(high);
    }
    while (start < span.len && (uint8_t)span.ptr[start] < 0x80)
        start++;
    return start;
}

bool span_is_ascii(Span span) {
    return span_skip_ascii(span, 0) == span.len;
}

// Only the runs between ASCII need a closer look.
bool span_is_utf8(Span span) {
    for (size_t at = 0; (at = span_skip_ascii(span, at)) < span.len;) {
        size_t start = at;
        while ((uint8_t)span_at(span, at) >= 0x80)
            at++;
        if (!g_utf8_validate_len(span.ptr + start, at - start, NULL))
            return false;
    }
    return true;
}

static uint64_t hash_seed;

__attribute__((constructor)) static void choose_hash_seed(void) {
    hash_seed = (uint64_t)g_random_int() << 32 | g_random_int();
}

uint64_t span_hash(Span span) {
    return span.len > LONGEST_HASHED_INLINE ? checksum_of(span.ptr, span.len, hash_seed)
                                            : XXH3_64bits_withSeed(span.ptr, span.len, hash_seed);
}

static guint hash_key(gconstpointer key) {
    return (guint)span_hash(*(const Span *)key);
}

static gboolean keys_equal(gconstpointer a, gconstpointer b) {
    Span first = *(const Span *)a;
    Span second = *(const Span *)b;
    return first.len <= LONGEST_SHORT_KEY ? span_equal_short(first, second)
                                          : span_equal(first, second);
}

GHashTable *span_table_new(GDestroyNotify free_key, GDestroyNotify free_value) {
    return g_hash_table_new_full(hash_key, keys_equal, free_key, free_value);
}

Span *span_dup(Span span) {
    Span *copy = g_malloc(sizeof(Span) + span.len + 1);
    char *bytes = (char *)(copy + 1);
    if (span.len)
        memcpy(bytes, span.ptr, span.len);
    bytes[span.len] = '\0';
    *copy = (Span){bytes, span.len};
    return copy;
}

bool text_is_uuid(Span text) {
    if (text.len != strlen("00000000-0000-0000-0000-000000000000"))
        return false;
    for (size_t i = 0; i < text.len; i++) {
        bool dash_here = i == 8 || i == 13 || i == 18 || i == 23;
        if (dash_here ? text.ptr[i] != '-' : !g_ascii_isxdigit(text.ptr[i]))
            return false;
    }
    return true;
}
