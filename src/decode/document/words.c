#include "decode/document/words.h"

#include "core/message/placeholder.h"
#include "decode/time/notation.h"
#include "decode/values/escape.h"
#include "decode/values/randomness.h"

enum {
    SHORTEST_BASE64 = 16,
    LONGEST_VALUE = 4096,
    LONGEST_PLACEHOLDER = 40
};

static bool is_name_byte(char byte) {
    return is_word_byte(byte) || byte == '_';
}

static bool is_plain_segment(Span segment) {
    size_t letters = span_skip(segment, 0, "abcdefghijklmnopqrstuvwxyz");
    return segment.len >= 3 &&
           span_is_digits(span_from(segment, letters)) != (letters == segment.len);
}

// The length of a base64 value at the start of `text`, or 0. A path has plain words in it.
static size_t base64_length(Span text) {
    size_t end = 0;
    bool upper = false;
    bool lower = false;
    for (; g_ascii_isalnum(span_at(text, end)) || byte_in(span_at(text, end), "+/"); end++) {
        upper |= g_ascii_isupper(text.ptr[end]);
        lower |= g_ascii_islower(text.ptr[end]);
        if (end == LONGEST_VALUE / 16 && !upper)
            return 0;
    }
    if (end < SHORTEST_BASE64 || !upper || !lower || is_name_byte(span_at(text, end)) ||
        span_at(text, end) == '-')
        return 0;
    size_t padded = MIN(span_skip(text, end, "="), end + 2);
    if (padded > end && !is_name_byte(span_at(text, padded)) && padded % 4 == 0)
        return padded;
    for (Span rest = span_slice(text, 0, end), segment; span_split(&rest, '/', &segment);) {
        if (is_plain_segment(segment))
            return 0;
    }
    return end;
}

static size_t placeholder_length(Span text) {
    if (span_at(text, 0) != '_' || span_at(text, 1) != '_')
        return 0;
    Span found = placeholder_find(span_slice(text, 0, MIN(text.len, LONGEST_PLACEHOLDER)));
    return found.ptr == text.ptr ? found.len : 0;
}

size_t words_separator(Span text) {
    if (span_at(text, 0) == '%' && g_ascii_isxdigit(span_at(text, 1)) &&
        g_ascii_isxdigit(span_at(text, 2)))
        return strlen("%20");
    return text.len && !is_word_byte(text.ptr[0]);
}

// Whether the character is no part of a Latin, Greek or Cyrillic word: a no-break space, a dash, or
// a script that has no spaces to part a number from its neighbours.
static bool stands_alone(Span text, size_t at) {
    unsigned char lead = (unsigned char)span_at(text, at);
    unsigned char next = (unsigned char)span_at(text, at + 1);
    return (lead >= 0xe2 || (lead == 0xc2 && next != 0xb5)) && (next & 0xc0) == 0x80;
}

// Hyphens and percent escapes belong to a word, and so do the dots of 2.5 and of a signed token.
static size_t word_length(Span text, bool finely, bool is_token) {
    for (size_t end = 0;; end++) {
        char byte = span_at(text, end);
        char next = span_at(text, end + 1);
        bool joins = finely
                         ? end && byte == '.' && g_ascii_isdigit(next)
                         : byte == '-' || byte == '_' || (byte == '%' && g_ascii_isxdigit(next)) ||
                               (end && byte == '.' && (is_name_byte(next) || next == '-'));
        if ((!is_word_byte(byte) && !joins) || (is_token && stands_alone(text, end)))
            return end;
    }
}

// A run of characters that stand alone is a token of its own.
static size_t token_word_length(Span text, bool finely) {
    size_t end = 0;
    while (stands_alone(text, end)) {
        for (end++; (span_at(text, end) & 0xc0) == 0x80;)
            end++;
    }
    return end ?: word_length(text, finely, true);
}

// `scanned` is the end of the last run that was found not to be base64, so that it is not read
// again from each of its slashes.
static size_t token_length(Span text, Span atom, bool finely, const char **scanned) {
    if (atom.len && span_starts_with(text, atom))
        return atom.len;
    size_t len = is_word_byte(text.ptr[0]) ? time_at_start(text).len : placeholder_length(text);
    if (len || finely)
        return len ?: words_separator(text) ?: token_word_length(text, true);
    if (text.ptr >= *scanned) {
        if ((len = base64_length(text)) != 0)
            return len;
        while (g_ascii_isalnum(span_at(text, len)) || byte_in(span_at(text, len), "+/"))
            len++;
        *scanned = text.ptr + len;
    }
    return MAX(token_word_length(text, false), 1);
}

GArray *words_tokenise(Span text, Span atom, bool finely) {
    GArray *tokens = g_array_new(FALSE, FALSE, sizeof(Span));
    for (const char *scanned = text.ptr; text.len;) {
        Span token = span_slice(text, 0, token_length(text, atom, finely, &scanned));
        g_array_append_val(tokens, token);
        text = span_from(text, token.len);
    }
    return tokens;
}

Span words_take(Span *text) {
    while (text->len && !is_name_byte(text->ptr[0]))
        *text = span_from(*text, 1);
    Span word = span_slice(*text, 0, word_length(*text, false, false));
    *text = span_from(*text, word.len);
    return word;
}

void words_append_masked(GString *out, Span text) {
    while (text.len) {
        const char *start = text.ptr;
        Span word = words_take(&text);
        span_append(out, (Span){start, (size_t)(word.ptr - start)});
        span_append(out, has_digit(word) ? SPAN("#") : word);
    }
}

bool text_has_word(Span text) {
    for (size_t i = 0; i < text.len; i++) {
        if (g_ascii_isalnum(text.ptr[i]))
            return true;
    }
    if (!span_is_utf8(text))
        return true;
    for (const char *at = text.ptr; at < text.ptr + text.len; at = g_utf8_next_char(at)) {
        if (g_unichar_isalnum(g_utf8_get_char(at)))
            return true;
    }
    return false;
}

Span words_widen(Span text, Span part, unsigned level) {
    static const char *const stops[WIDENINGS] = {" \t\r\n\"'<>&?#,;()[]{}=/",
                                                 " \t\r\n\"'<>&?#,;()[]{}=", " \t\r\n\"'<>"};
    size_t first = (size_t)(part.ptr - text.ptr);
    size_t start = first;
    while (start > 0 && first - start < LONGEST_VALUE &&
           !byte_in(text.ptr[start - 1], stops[level]))
        start--;
    text.len = MIN(text.len, first + part.len + LONGEST_VALUE);
    size_t end = span_until(text, first + part.len, stops[level]);
    size_t padded = span_skip(text, end, "=");
    return span_slice(text, start, is_name_byte(span_at(text, padded)) ? end : padded);
}

Span words_unescape(Arena *arena, Span raw) {
    Span text = unescape(arena, ESCAPING_JSON, unescape(arena, ESCAPING_HTML, raw));
    return unescape(arena, ESCAPING_PERCENT, text);
}

bool text_is_url(Span text) {
    size_t scheme = span_skip(text, 0, "abcdefghijklmnopqrstuvwxyz");
    if (span_starts_with(text, SPAN("<http")) || span_starts_with(text, SPAN("</")))
        return span_find(text, SPAN("rel=")) != SPAN_NOT_FOUND;
    bool begins = span_starts_with(span_from(text, scheme), SPAN("://")) ||
                  (span_at(text, 0) == '/' && base64_length(text) < text.len);
    return begins && span_until(text, 0, " \t\r\n\"<>") == text.len;
}

Span words_stem(Span word) {
    enum {
        LONGEST_EXTENSION = 5
    };
    size_t dot = word.len;
    while (dot > 0 && word.len - dot < LONGEST_EXTENSION && g_ascii_islower(word.ptr[dot - 1]))
        dot--;
    return dot > 1 && dot < word.len && word.ptr[dot - 1] == '.' ? span_slice(word, 0, dot - 1)
                                                                 : word;
}
