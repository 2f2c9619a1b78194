#include "model/rules/word_index.h"

enum {
    FEW = 8, // so many are tried faster than a text's words are looked up
    LONGEST_KEY = 256
};

struct WordIndex {
    GPtrArray *unfiled;
    GHashTable *by_word; // a word's key to a GPtrArray of items
};

static bool take_word(Span *rest, Span *word) {
    size_t start = span_skip(*rest, 0, "/ @");
    size_t end = span_until(*rest, start, "/ @");
    *word = span_slice(*rest, start, end);
    *rest = span_from(*rest, end);
    return word->len > 0;
}

// Words that share a key only cost a needless try.
static gpointer key_of(Span word) {
    char folded[LONGEST_KEY];
    size_t len = MIN(word.len, sizeof folded);
    for (size_t i = 0; i < len; i++)
        folded[i] = g_ascii_tolower(word.ptr[i]);
    return GSIZE_TO_POINTER(span_hash((Span){folded, len}));
}

WordIndex *word_index_new(void) {
    WordIndex *index = g_new(WordIndex, 1);
    index->unfiled = g_ptr_array_new();
    index->by_word = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    return index;
}

void word_index_free(WordIndex *index) {
    g_ptr_array_unref(index->unfiled);
    g_hash_table_unref(index->by_word);
    g_free(index);
}

static GPtrArray *items_of(WordIndex *index, Span word) {
    gpointer key = key_of(word);
    GPtrArray *items = g_hash_table_lookup(index->by_word, key);
    if (!items) {
        items = g_ptr_array_new();
        g_hash_table_insert(index->by_word, key, items);
    }
    return items;
}

void word_index_add(WordIndex *index, const Span *patterns, size_t count, void *item) {
    GPtrArray *shortest = NULL;
    for (size_t i = 0; index->unfiled->len >= FEW && i < count; i++) {
        for (Span rest = patterns[i], word; take_word(&rest, &word);) {
            bool is_literal = span_until(word, 0, "*\\") == word.len;
            GPtrArray *items = is_literal ? items_of(index, word) : NULL;
            if (items && (!shortest || items->len < shortest->len))
                shortest = items;
        }
    }
    g_ptr_array_add(shortest ? shortest : index->unfiled, item);
}

void word_index_find(const WordIndex *index, const Span *texts, size_t count, GPtrArray *items) {
    g_ptr_array_extend(items, index->unfiled, NULL, NULL);
    for (size_t i = 0; g_hash_table_size(index->by_word) && i < count; i++) {
        for (Span rest = texts[i], word; take_word(&rest, &word);) {
            GPtrArray *filed = g_hash_table_lookup(index->by_word, key_of(word));
            if (filed)
                g_ptr_array_extend(items, filed, NULL, NULL);
        }
    }
}
