#include "core/base/span.h"

#include "core/base/byte_vector.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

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

bool span_is_ascii(Span span) {
    ByteVector seen = {0};
    size_t at = 0;
    for (; at + sizeof seen <= span.len; at += sizeof seen)
        seen |= byte_vector_load(span.ptr + at);
    uint8_t rest = 0;
    for (; at < span.len; at++)
        rest |= (uint8_t)span.ptr[at];
    return rest < 0x80 && !byte_vector_any(seen & 0x80);
}

bool span_is_utf8(Span span) {
    const char *stop = NULL;
    // GLib stops at a NUL, which is valid UTF-8.
    while (span.len && !g_utf8_validate_len(span.ptr, span.len, &stop)) {
        if (*stop != '\0')
            return false;
        span = span_from(span, (size_t)(stop - span.ptr) + 1);
    }
    return true;
}

static uint64_t hash_seed;

__attribute__((constructor)) static void choose_hash_seed(void) {
    hash_seed = (uint64_t)g_random_int() << 32 | g_random_int();
}

uint64_t span_hash(Span span) {
    return XXH3_64bits_withSeed(span.ptr, span.len, hash_seed);
}

static guint hash_key(gconstpointer key) {
    return (guint)span_hash(*(const Span *)key);
}

static gboolean keys_equal(gconstpointer a, gconstpointer b) {
    return span_equal(*(const Span *)a, *(const Span *)b);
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
