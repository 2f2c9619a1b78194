#include "analyse/compare/words.h"

#include "analyse/compare/align.h"
#include "analyse/compare/clock.h"
#include "core/message/placeholder.h"
#include "decode/values/escape.h"

enum {
    SHORTEST_BASE64 = 16,
    LONGEST_VALUE = 4096,
    LONGEST_JOINT = 3 // tokens that two halves of one value may share by chance
};

static bool is_word_byte(char byte) {
    return g_ascii_isalnum(byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

static bool is_word(Span token) {
    return is_word_byte(token.ptr[0]) || token.len > 1;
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
    if (end < SHORTEST_BASE64 || !upper || !lower || is_word_byte(span_at(text, end)) ||
        span_at(text, end) == '-')
        return 0;
    size_t padded = MIN(span_skip(text, end, "="), end + 2);
    if (padded > end && !is_word_byte(span_at(text, padded)) && padded % 4 == 0)
        return padded;
    for (Span rest = span_slice(text, 0, end), segment; span_split(&rest, '/', &segment);) {
        if (is_plain_segment(segment))
            return 0;
    }
    return end;
}

static bool is_colon_of_time(Span text, size_t at) {
    size_t digits = 0;
    while (digits < at && g_ascii_isdigit(text.ptr[at - digits - 1]))
        digits++;
    return digits && digits <= 2 && span_skip(text, at + 1, "0123456789") == at + strlen(":00");
}

// Hyphens and percent escapes belong to a word, and so do the dots of 2.5 and of a signed token.
static size_t word_length(Span text) {
    size_t end = 0;
    for (;; end++) {
        char byte = span_at(text, end);
        char next = span_at(text, end + 1);
        bool joins = byte == '-' || (byte == '%' && g_ascii_isxdigit(next)) ||
                     (end && byte == '.' && (is_word_byte(next) || next == '-')) ||
                     (byte == ':' && is_colon_of_time(text, end));
        if (!is_word_byte(byte) && !joins)
            return end;
    }
}

// A token is a word, a time, or one other byte. `scanned` is the end of the last run that was
// found not to be base64, so that it is not read again from each of its slashes.
static size_t token_length(Span text, const char **scanned) {
    Reading time = reading_at_start(text);
    if (time.notation)
        return time.len;
    if (text.ptr >= *scanned) {
        size_t base64 = base64_length(text);
        if (base64)
            return base64;
        size_t run = 0;
        while (g_ascii_isalnum(span_at(text, run)) || byte_in(span_at(text, run), "+/"))
            run++;
        *scanned = text.ptr + run;
    }
    return MAX(word_length(text), 1);
}

static GArray *tokenise(Span text) {
    GArray *tokens = g_array_new(FALSE, FALSE, sizeof(Span));
    for (const char *scanned = text.ptr; text.len;) {
        Span token = span_slice(text, 0, token_length(text, &scanned));
        g_array_append_val(tokens, token);
        text = span_from(text, token.len);
    }
    return tokens;
}

Span words_take(Span *text) {
    while (text->len && !is_word_byte(text->ptr[0]))
        *text = span_from(*text, 1);
    Span word = span_slice(*text, 0, word_length(*text));
    *text = span_from(*text, word.len);
    return word;
}

typedef struct {
    Span text;
    Span *tokens;
    uint32_t count;
} Side;

static Span stretch(Side side, uint32_t start, uint32_t end) {
    const char *text_end = side.text.ptr + side.text.len;
    const char *from = start < side.count ? side.tokens[start].ptr : text_end;
    const char *to = end < side.count ? side.tokens[end].ptr : text_end;
    return (Span){from, (size_t)(to - from)};
}

static bool is_in_step(const Span *expected, const Span *actual, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (!span_equal(expected[i], actual[i]) && !(is_word(expected[i]) && is_word(actual[i])))
            return false;
    }
    return true;
}

static void add_words(GArray *changes, const Span *expected, const Span *actual, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        Change change = {expected[i], actual[i], true};
        if (!span_equal(change.expected, change.actual))
            g_array_append_val(changes, change);
    }
}

// Two values of one kind may share a slash or a letter by chance. That does not part them.
static void add_change(GArray *changes, Change change) {
    Change *last = changes->len ? &g_array_index(changes, Change, changes->len - 1) : NULL;
    if (last && !(last->is_word && change.is_word)) {
        const char *end = last->expected.ptr + last->expected.len;
        Span joint = {end, (size_t)(change.expected.ptr - end)};
        if (joint.len <= LONGEST_JOINT && span_until(joint, 0, " \t\"'<>&?,;(){}[]") == joint.len) {
            last->expected.len += joint.len + change.expected.len;
            last->actual.len += joint.len + change.actual.len;
            last->is_word = false;
            return;
        }
    }
    g_array_append_val(changes, change);
}

static Items items_of(Arena *arena, Side side) {
    Items items = {arena_new(arena, Item, side.count), side.count};
    uint64_t *traits = arena_new(arena, uint64_t, side.count);
    for (uint32_t i = 0; i < side.count; i++) {
        traits[i] = span_hash(side.tokens[i]);
        items.items[i] = (Item){&traits[i], 1};
    }
    return items;
}

static void add_aligned(GArray *changes, Side expected, Side actual) {
    g_auto(Arena) arena = {0};
    Alignment alignment =
        align(&arena, items_of(&arena, expected), items_of(&arena, actual), ALIGN_ALIKE_ONLY);
    for (uint32_t i = 0, from = 0, actual_from = 0; i <= expected.count; i++) {
        uint32_t partner = i < expected.count ? alignment.partners[i] : actual.count;
        if (partner == UNPAIRED)
            continue;
        bool one_each = i - from == 1 && partner - actual_from == 1;
        if (i > from || partner > actual_from)
            add_change(changes,
                       (Change){stretch(expected, from, i), stretch(actual, actual_from, partner),
                                one_each && is_word(expected.tokens[from]) &&
                                    is_word(actual.tokens[actual_from])});
        from = i + 1;
        actual_from = partner + 1;
    }
}

GArray *words_changes(Span expected_text, Span actual_text) {
    g_autoptr(GArray) expected_tokens = tokenise(expected_text);
    g_autoptr(GArray) actual_tokens = tokenise(actual_text);
    Side expected = {expected_text, (Span *)expected_tokens->data, expected_tokens->len};
    Side actual = {actual_text, (Span *)actual_tokens->data, actual_tokens->len};
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(Change));
    if (expected.count == actual.count && is_in_step(expected.tokens, actual.tokens, actual.count))
        add_words(changes, expected.tokens, actual.tokens, actual.count);
    else
        add_aligned(changes, expected, actual);
    return changes;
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
    return span_slice(text, start, is_word_byte(span_at(text, padded)) ? end : padded);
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

void change_narrow_to_placeholder(Change *change) {
    Span found = placeholder_find(change->expected);
    if (!found.ptr)
        return;
    size_t before = (size_t)(found.ptr - change->expected.ptr);
    Span after = span_from(change->expected, before + found.len);
    if (change->actual.len > before + after.len &&
        span_starts_with(change->actual, span_slice(change->expected, 0, before)) &&
        span_ends_with(change->actual, after))
        *change = (Change){
            found, span_slice(change->actual, before, change->actual.len - after.len), true};
}

void change_drop_extension(Change *change) {
    Span stem = words_stem(change->expected);
    Span extension = span_from(change->expected, stem.len);
    if (extension.len && change->actual.len > extension.len &&
        span_ends_with(change->actual, extension)) {
        change->expected = stem;
        change->actual.len -= extension.len;
    }
}
