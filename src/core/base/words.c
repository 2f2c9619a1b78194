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

bool word_is_among(Span word, const char *words) {
    for (const char *start = words, *at = words;; at++) {
        if (*at != ' ' && *at)
            continue;
        if (span_equal_nocase(word, (Span){start, (size_t)(at - start)}))
            return true;
        if (!*at)
            return false;
        start = at + 1;
    }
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
