#include "model/flow/value_keys.h"

void value_keys_add_named(ValueKeys *keys, uint64_t hash, Meaning meaning) {
    // Bare ids at the root of a site have no words, and are alike all the same.
    size_t count = MAX(meaning.count, meaning.is_id);
    for (size_t i = count; i-- > 0;)
        keys->keys[keys->count++] = hash * 31 + meaning.words[i];
}

bool text_is_plain_words(Span text) {
    return span_until(text, 0, "0123456789") == text.len && !text_looks_generated(text);
}

ValueKeys value_keys_of_sent(Span text, uint64_t hash, Meaning meaning) {
    ValueKeys keys = {{hash}, text_is_long_enough(text)};
    if (!keys.count || text_is_plain_words(text))
        value_keys_add_named(&keys, hash, meaning);
    return keys;
}

bool text_stands_alone(Span text, bool called_id) {
    return text_is_long_enough(text) && (called_id || !text_is_plain_words(text));
}
