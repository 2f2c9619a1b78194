// The inner loop of writing a corpus: bytes to the inside of a JSON string.
#pragma once

#include "core/base/span.h"

enum {
    LONGEST_PLAIN = 32
};

// What a byte past ASCII stands for.
typedef enum {
    ALPHABET_LATIN1, // the code point of the same number
    ALPHABET_UTF8    // part of a sequence, which is copied
} Alphabet;

// The room that `len` bytes may need. Stores are wide, and may pass the end of the text.
static inline size_t spell_room(size_t len) {
    return len * (sizeof "\\u0000" - 1) + 16;
}

// Returns the end of what it wrote.
char *spell_json(char *to, Span bytes, Alphabet alphabet);

// Copies 4 to LONGEST_PLAIN bytes of ASCII that need no escape, as most names and values in a head
// are. False for any other text, of which it may have copied some.
bool spell_plainly(char *to, Span bytes);

bool spell_is_ascii(Span bytes);
