// Text as words, so that a nonce in a page or an id in a URL is a value of its own.
#pragma once

#include "core/base/arena.h"

// Parts of the two texts that stand for each other. Either may be empty.
typedef struct {
    Span expected;
    Span actual;
    bool is_word; // one word on each side; otherwise a stretch that could not be paired closer
} Change;

// Where two texts differ, in order, as an array of Change for the caller to free.
GArray *words_changes(Span expected, Span actual);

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

// The word that names the one at `part`: "item" in /item/3, item=3 and name="item" value="3".
// Give it that word as `part` for the name before.
Span words_name_before(Span text, Span part);

// Appends the words around `part`, with {} in its place, as in "csrf value {} input". Words that
// may be data are written *, and the edges of lines ^ and $. Each width from 0 takes more of them.
enum {
    CONTEXT_WIDTHS = 3
};
void words_append_context(GString *out, Span text, Span part, unsigned width);

// Whether all of `text` is a URL or a path, or a list of links.
bool text_is_url(Span text);

// The word without an extension such as .json.
Span words_stem(Span word);

// To what a host put where the corpus has a placeholder among other bytes: "key-__REDACTED_1__".
void change_narrow_to_placeholder(Change *change);

// 1001.json is the id 1001.
void change_drop_extension(Change *change);
