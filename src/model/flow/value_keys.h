// The hashes under which a value is filed, to find it again in a later request. A value that stands
// alone has one. A short one or a plain word has one for each word of its name, so that a count of
// 3 is not item 3.
#pragma once

#include "model/endpoint/ids.h"
#include "model/flow/meaning.h"

typedef struct {
    uint64_t keys[MEANING_WORDS + 1];
    size_t count;
} ValueKeys;

// Whether it can be followed under any name. A shorter value has keys only by its name.
static inline bool text_is_long_enough(Span text) {
    return text.len >= SHORT_VALUE ||
           (text.len >= SHORTEST_POSSIBLE_ID && !span_is_digits(text) && text_could_be_id(text));
}

bool text_is_plain_words(Span text);

// `hash` is the text's span_hash, here and below. The last word's key comes first, since that word
// says what the thing is: user_group_id is a group's.
void value_keys_add_named(ValueKeys *keys, uint64_t hash, Meaning meaning);

// Whether a value that a response gave is filed under its hash alone.
bool text_stands_alone(Span text, bool called_id);

// Every key that a response might have filed this value under.
ValueKeys value_keys_of_sent(Span text, uint64_t hash, Meaning meaning);
