// The words of a name, however it is written: X-Game-Key, game_key, gameKey and APIKey each have
// two or three. Digits belong to no word.
#pragma once

#include "core/base/span.h"

// Takes the next word off `name`. False when there is none left.
bool name_take_word(Span *name, Span *word);

bool word_is_in_list(Span word, Span list);

// `words` are separated by spaces, and match in any letter case.
static inline bool word_is_among(Span word, const char *words) {
    return word_is_in_list(word, (Span){words, strlen(words)});
}
bool name_has_word(Span name, const char *words);
bool name_ends_with_word(Span name, const char *words);
