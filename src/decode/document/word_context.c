#include "decode/document/word_context.h"

enum {
    REACH = 2048, // bytes to each side, which is more than a long token takes
    LONGEST_LABEL = 15,
    MOST_TAKEN = 48,
    MOST_WORDS = 2 << (CONTEXT_WIDTHS - 1)
};

static bool is_in_word(char byte) {
    return g_ascii_isalnum(byte) || byte == '_' || byte == '-' || (unsigned char)byte >= 0x80;
}

static Span take_last(Span *text) {
    while (text->len && !is_in_word(text->ptr[text->len - 1]))
        text->len--;
    size_t end = text->len;
    while (text->len && is_in_word(text->ptr[text->len - 1]))
        text->len--;
    return (Span){text->ptr + text->len, end - text->len};
}

static Span take_first(Span *text) {
    size_t start = 0;
    while (start < text->len && !is_in_word(text->ptr[start]))
        start++;
    size_t end = start;
    while (is_in_word(span_at(*text, end)))
        end++;
    Span word = span_slice(*text, start, end);
    *text = span_from(*text, end);
    return word;
}

static Span text_before(Span text, Span part) {
    size_t start = (size_t)(part.ptr - text.ptr);
    return span_slice(text, start - MIN(start, REACH), start);
}

static Span text_after(Span text, Span part) {
    size_t end = (size_t)(part.ptr - text.ptr) + part.len;
    return span_slice(text, end, MIN(text.len, end + REACH));
}

// The value of the name attribute of the tag that `tag` begins with; else empty.
static Span name_of_tag(Span tag) {
    tag.len = span_until(tag, 0, ">");
    size_t at = span_find(tag, SPAN(" name="));
    Span rest = span_from(tag, at == SPAN_NOT_FOUND ? tag.len : at + strlen(" name="));
    return take_first(&rest);
}

// The name of the form field whose value `part` is, wherever in its tag that stands; else empty.
static Span name_of_field(Span text, Span part) {
    for (Span before = text_before(text, part); before.len;) {
        const char *open = memrchr(before.ptr, '<', before.len);
        if (!open)
            break;
        before.len = (size_t)(open - before.ptr);
        Span tag = span_from(text, (size_t)(open - text.ptr));
        if (!span_starts_with(tag, SPAN("<opt")) && !span_starts_with(tag, SPAN("</opt")))
            return name_of_tag(span_slice(tag, 0, MIN(tag.len, REACH)));
    }
    return SPAN_ABSENT;
}

Span words_name_before(Span text, Span part) {
    Span before = text_before(text, part);
    Span name = take_last(&before);
    if (!span_equal(name, SPAN("value")) && !span_equal(name, SPAN("content")))
        return name;
    Span field = name_of_field(text, part);
    return field.len && field.ptr != part.ptr ? field : take_last(&before);
}

static bool may_be_data(Span word) {
    // A lone digit is usually part of a tag's name, such as h1.
    bool is_tag = word.len == 2 && g_ascii_isalpha(word.ptr[0]);
    return word.len > LONGEST_LABEL || (!is_tag && span_until(word, 0, "0123456789") < word.len);
}

// Walks away from a word, in one direction.
typedef struct {
    Span text;
    Span (*take)(Span *text);
    Span edge; // stands for the end of the text, or of a line
} WordCursor;

static Span gap_between(Span a, Span b) {
    return a.ptr < b.ptr ? (Span){a.ptr + a.len, (size_t)(b.ptr - a.ptr) - a.len}
                         : gap_between(b, a);
}

// Data that is joined by a token's punctuation is one word, as its placeholder would be.
static size_t gather(WordCursor cursor, Span part, Span *words, size_t wanted) {
    size_t count = 0;
    bool after_data = false;
    for (size_t taken = 0; count < wanted && taken < MOST_TAKEN; taken++) {
        Span word = cursor.take(&cursor.text);
        Span gap = word.len && part.len ? gap_between(part, word) : SPAN("");
        if (!word.len || span_find_byte(gap, '\n') != SPAN_NOT_FOUND)
            words[count++] = cursor.edge;
        if (!word.len || count == wanted)
            break;
        bool is_data = may_be_data(word);
        if (!is_data || !after_data || span_skip(gap, 0, "./+=:%|$") < gap.len)
            words[count++] = is_data ? SPAN("*") : word;
        after_data = is_data;
        part = word;
    }
    return count;
}

void words_append_context(GString *out, Span text, Span part, unsigned width) {
    Span words[MOST_WORDS];
    WordCursor back = {text_before(text, part), take_last, SPAN("^")};
    for (size_t i = gather(back, part, words, 2U << width); i-- > 0;) {
        span_append(out, words[i]);
        g_string_append_c(out, ' ');
    }
    g_string_append(out, "{}");
    WordCursor on = {text_after(text, part), take_first, SPAN("$")};
    size_t count = gather(on, part, words, 1U << width);
    for (size_t i = 0; i < count; i++)
        span_append(g_string_append_c(out, ' '), words[i]);
}
