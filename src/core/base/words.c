#include "core/base/words.h"

#include "core/base/byte_vector.h"

#include <pthread.h>

static inline bool is_letter(char byte) {
    return (uint8_t)((byte | 0x20) - 'a') <= 'z' - 'a' || (uint8_t)byte >= 0x80;
}

// At the K of gameKey and of APIKey, but not at the D of IDs.
static inline bool begins_word(Span name, size_t at) {
    if (!g_ascii_isupper(name.ptr[at]))
        return false;
    bool plural = span_at(name, at + 1) == 's' && !g_ascii_islower(span_at(name, at + 2));
    return !g_ascii_isupper(name.ptr[at - 1]) ||
           (g_ascii_islower(span_at(name, at + 1)) && !plural);
}

ALWAYS_INLINE bool take_word(Span *name, Span *word) {
    size_t start = 0;
    while (start < name->len && !is_letter(name->ptr[start]))
        start++;
    if (start == name->len)
        return false;
    size_t end = start + 1;
    while (end < name->len && ((uint8_t)(name->ptr[end] - 'a') <= 'z' - 'a' ||
                               (is_letter(name->ptr[end]) && !begins_word(*name, end))))
        end++;
    *word = span_slice(*name, start, end);
    *name = span_from(*name, end);
    return true;
}

bool name_take_word(Span *name, Span *word) {
    return take_word(name, word);
}

static inline bool stands_at(Span list, size_t at, Span word) {
    return (at == 0 || list.ptr[at - 1] == ' ') &&
           (at + word.len == list.len || list.ptr[at + word.len] == ' ') &&
           span_same_letters(list.ptr + at, word.ptr, word.len) &&
           span_find_byte(word, ' ') == SPAN_NOT_FOUND;
}

// The lists are long and asked often, so a place is compared only if both its ends fit.
bool word_is_in_list(Span word, Span list) {
    if (!word.len || word.len > list.len)
        return false;
    const size_t width = sizeof(ByteVector);
    size_t places = list.len - word.len + 1;
    uint8_t first = (uint8_t)(word.ptr[0] | 0x20);
    uint8_t last = (uint8_t)(word.ptr[word.len - 1] | 0x20);
    for (size_t at = 0; places < width && at < places; at++) {
        if ((uint8_t)(list.ptr[at] | 0x20) == first && stands_at(list, at, word))
            return true;
    }
    for (size_t next = 0; places >= width && next < places; next += width) {
        size_t at = MIN(next, places - width);
        ByteVector fits =
            (ByteVector)(((byte_vector_load(list.ptr + at) | 0x20) == first) &
                         ((byte_vector_load(list.ptr + at + word.len - 1) | 0x20) == last));
        for (uint64_t bits = byte_vector_bits(fits); bits; bits &= bits - 1) {
            if (stands_at(list, at + (size_t)__builtin_ctzll(bits), word))
                return true;
        }
    }
    return false;
}

__attribute__((noinline)) static void fill_word_table(WordTable *table, Span list) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    size_t count = 0;
    for (Span rest = list, word; !table->is_filled && span_split(&rest, ' ', &word);) {
        count++;
        g_assert(count < WORD_SLOTS && word.len <= UINT8_MAX && list.len <= UINT16_MAX);
        size_t slot = word.len ? word_slot(word) : 0;
        while (table->lens[slot])
            slot = (slot + 1) % WORD_SLOTS;
        table->starts[slot] = (uint16_t)(word.ptr - list.ptr);
        table->lens[slot] = (uint8_t)word.len;
    }
    table->is_filled = true;
    pthread_mutex_unlock(&lock);
}

bool word_table_search(WordTable *table, Span list, Span word) {
    if (!atomic_load_explicit(&table->is_filled, memory_order_acquire))
        fill_word_table(table, list);
    for (size_t slot = word_slot(word); table->lens[slot]; slot = (slot + 1) % WORD_SLOTS) {
        Span listed = {list.ptr + table->starts[slot], table->lens[slot]};
        if (span_equal_short(listed, word) || span_equal_nocase(listed, word))
            return true;
    }
    return false;
}

bool name_has_word_in_table(Span name, Span list, WordTable *table) {
    for (Span word; take_word(&name, &word);) {
        if (word_is_in_table(word, list, table))
            return true;
    }
    return false;
}

Span name_last_word(Span name) {
    while (name.len && !is_letter(name.ptr[name.len - 1]))
        name.len--;
    size_t start = name.len - (name.len > 0);
    while (start > 0 && is_letter(name.ptr[start - 1]) && !begins_word(name, start))
        start--;
    return span_from(name, start);
}
