// Text as words, so that a nonce in a page or an id in a URL is a value of its own.
#pragma once

#include "core/base/arena.h"

static inline bool is_word_byte(char byte) {
    return g_ascii_isalnum(byte) || (unsigned char)byte >= 0x80;
}

// Cuts `text` into tokens, as an array of Span for the caller to free. A token is a time, a
// placeholder, `atom` (which may be absent), a word or one other byte. A word takes in the hyphens,
// dots and percent escapes inside it, and base64's slashes, unless it is cut `finely`.
GArray *words_tokenise(Span text, Span atom, bool finely);

// The length of the punctuation that `text` begins with: 3 for a percent escape, 0 at a word.
size_t words_separator(Span text);

// Takes the next word off `text`, passing over spaces and punctuation. Empty at the end.
Span words_take(Span *text);

// The value that `part` of `text` may be a piece of, which reaches further at each level from 0.
// Values hold punctuation that words do not.
enum {
    WIDENINGS = 3
};
Span words_widen(Span text, Span part, unsigned level);

// `raw` without the escapes of a URL, a page or a script.
Span words_unescape(Arena *arena, Span raw);

// Appends `text` with # for each word that holds a digit.
void words_append_masked(GString *out, Span text);

// Whether it has a letter or a digit.
bool text_has_word(Span text);

// Whether all of `text` is a URL or a path, or a list of links.
bool text_is_url(Span text);

// The word without an extension such as .json.
Span words_stem(Span word);
