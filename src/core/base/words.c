#include "core/base/words.h"

static bool is_letter(char byte) {
    return g_ascii_isalpha(byte) || (unsigned char)byte >= 0x80;
}

// At the K of gameKey and of APIKey, but not at the D of IDs.
static bool begins_word(Span name, size_t at) {
    bool plural = span_at(name, at + 1) == 's' && !g_ascii_islower(span_at(name, at + 2));
    return g_ascii_isupper(name.ptr[at]) && (!g_ascii_isupper(name.ptr[at - 1]) ||
                                             (g_ascii_islower(span_at(name, at + 1)) && !plural));
}

bool name_take_word(Span *name, Span *word) {
    size_t start = 0;
    while (start < name->len && !is_letter(name->ptr[start]))
        start++;
    if (start == name->len)
        return false;
    size_t end = start + 1;
    while (is_letter(span_at(*name, end)) && !begins_word(*name, end))
        end++;
    *word = span_slice(*name, start, end);
    *name = span_from(*name, end);
    return true;
}

static bool is_among_from(Span word, const char *words, char first) {
    for (const char *at = words; (at = strchr(at, first)); at++) {
        if ((at == words || at[-1] == ' ') && strnlen(at, word.len) == word.len &&
            (at[word.len] == ' ' || !at[word.len]) && span_same_letters(at, word.ptr, word.len))
            return true;
    }
    return false;
}

// The lists are long and asked often, so only the words with the right first letter are compared.
bool word_is_among(Span word, const char *words) {
    char first = span_at(word, 0);
    if (!first || span_find_byte(word, ' ') != SPAN_NOT_FOUND)
        return false;
    return is_among_from(word, words, first) ||
           (g_ascii_isalpha(first) && is_among_from(word, words, (char)(first ^ 0x20)));
}

bool name_has_word(Span name, const char *words) {
    for (Span word; name_take_word(&name, &word);) {
        if (word_is_among(word, words))
            return true;
    }
    return false;
}

bool name_ends_with_word(Span name, const char *words) {
    Span last = SPAN_ABSENT;
    for (Span word; name_take_word(&name, &word);)
        last = word;
    return word_is_among(last, words);
}
