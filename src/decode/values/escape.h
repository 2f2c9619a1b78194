// The ways in which text is written inside other text, and how to read and write them.
#pragma once

#include "core/base/arena.h"
#include "decode/values/recoding.h"

typedef enum {
    ESCAPING_NONE,
    ESCAPING_PERCENT,
    ESCAPING_FORM, // percent, and + for a space
    ESCAPING_JSON, // also reads the \', \xNN and \NNN of Python and JavaScript
    ESCAPING_HTML,
    ESCAPING_UTF16LE,
    ESCAPING_UTF16BE,
    ESCAPING_RECODED // plus a Recoding: all of the text is written anew, and has no parts
} Escaping;

static inline Escaping escaping_of_recoding(Recoding recoding) {
    return (Escaping)(ESCAPING_RECODED + recoding);
}

static inline Recoding recoding_of_escaping(Escaping escaping) {
    return escaping > ESCAPING_RECODED ? (Recoding)(escaping - ESCAPING_RECODED) : RECODING_NONE;
}

// Encoders differ in what they escape. A style is any mix of these; 0 is the commonest encoder.
enum {
    STYLE_CASE = 1 << 0,    // percent: lower-case hex. JSON: upper-case hex
    STYLE_SLASH = 1 << 1,   // percent: / stays. JSON: \/. HTML: / and = are escaped
    STYLE_MARKS = 1 << 2,   // percent: !*'() stay. JSON: <>& are escaped. HTML: ' stays
    STYLE_ASCII = 1 << 3,   // JSON and HTML: whatever is past ASCII is escaped
    STYLE_WEB = 1 << 4,     // percent: * stays, ~ goes. JSON: '+= are escaped. HTML: &apos;
    STYLE_BARE = 1 << 5,    // percent: $,:;=?@ stay. JSON: \' and a bare ". HTML: " stays
    STYLE_DECIMAL = 1 << 6, // HTML: &#39;
    STYLE_NUMERIC = 1 << 7, // JSON and HTML: quotes are written by number
    STYLE_ALL = 1 << 8      // every character is escaped
};

// One escape sequence, and the bytes that it stands for.
typedef struct {
    size_t start;
    size_t end;
    size_t len;
    char bytes[6];
} Escape;

// Finds the first valid escape from `start` on. Whatever is not one stands for itself.
bool escape_find(Escaping escaping, Span raw, size_t start, Escape *escape);

void unescape_append(GString *out, Escaping escaping, Span raw);

// `raw` itself if it holds no escape; otherwise the text, in `arena`.
Span unescape(Arena *arena, Escaping escaping, Span raw);

void escape_append(GString *out, Escaping escaping, unsigned style, Span text);
