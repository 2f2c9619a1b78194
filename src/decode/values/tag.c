#include "decode/values/tag.h"

#include "core/base/words.h"
#include "core/json/scan.h"

enum {
    IS_SPACE = 1,
    IS_SLASH = 2,
    IS_BRACKET = 4,
    IS_EQUALS = 8,
    IS_ODD = 16, // in an attribute's name
    IS_IN_TAG_NAME = 32
};

static const uint8_t classes[256] = {[' '] = IS_SPACE,
                                     ['\t'] = IS_SPACE,
                                     ['\r'] = IS_SPACE,
                                     ['\n'] = IS_SPACE,
                                     ['\f'] = IS_SPACE,
                                     ['/'] = IS_SLASH,
                                     ['<'] = IS_BRACKET,
                                     ['>'] = IS_BRACKET,
                                     ['='] = IS_EQUALS,
                                     ['"'] = IS_ODD,
                                     ['%' ... '\''] = IS_ODD,
                                     ['\\'] = IS_ODD,
                                     ['-' ... '.'] = IS_IN_TAG_NAME,
                                     ['0' ... ':'] = IS_IN_TAG_NAME,
                                     ['@' ... 'Z'] = IS_IN_TAG_NAME,
                                     ['_'] = IS_IN_TAG_NAME,
                                     ['a' ... 'z'] = IS_IN_TAG_NAME,
                                     [0x80 ... 0xff] = IS_IN_TAG_NAME};

static inline size_t skip_class(Span text, size_t at, unsigned wanted) {
    while (at < text.len && classes[(uint8_t)text.ptr[at]] & wanted)
        at++;
    return at;
}

static inline size_t until_class(Span text, size_t at, unsigned wanted) {
    while (at < text.len && !(classes[(uint8_t)text.ptr[at]] & wanted))
        at++;
    return at;
}

size_t tag_name_end(Span text, size_t at) {
    return skip_class(text, at, IS_IN_TAG_NAME);
}

// Up to the closing quote. Most values end within one vector.
static inline Span quoted_value(Span rest, char quote, bool *has_syntax) {
    if (rest.len >= sizeof(ByteVector)) {
        ByteVector block = byte_vector_load(rest.ptr);
        uint64_t quotes = byte_vector_bits((ByteVector)(block == (uint8_t)quote));
        if (quotes) {
            *has_syntax = byte_vector_bits(json_syntax_bytes(block)) & ~quotes & (quotes - 1);
            return span_slice(rest, 0, (size_t)__builtin_ctzll(quotes));
        }
    }
    rest.len = MIN(span_find_byte(rest, quote), rest.len);
    *has_syntax = holds_syntax(rest);
    return rest;
}

ALWAYS_INLINE bool take_attribute(Span text, size_t *at, TagAttribute *attribute) {
    const unsigned ends_name = IS_SPACE | IS_SLASH | IS_BRACKET | IS_EQUALS;
    size_t start = skip_class(text, *at, IS_SPACE | IS_SLASH);
    // A browser would take a < for part of a name. Stopping there keeps "a<b ..." in prose short.
    if (start == text.len || byte_in(text.ptr[start], "<>"))
        return false;
    size_t plain_end = until_class(text, start + 1, ends_name | IS_ODD);
    size_t end = until_class(text, plain_end, ends_name);
    attribute->name = span_slice(text, start, end);
    attribute->is_odd =
        end > plain_end || classes[(uint8_t)text.ptr[start]] & IS_ODD || text.ptr[end - 1] == ':';
    start = skip_class(text, end, IS_SPACE);
    if (span_at(text, start) != '=') {
        attribute->raw = SPAN_ABSENT;
        attribute->holds_syntax = false;
        *at = end;
        return true;
    }
    start = skip_class(text, start + 1, IS_SPACE);
    char quote = span_at(text, start);
    if (byte_in(quote, "\"'")) {
        attribute->raw = quoted_value(span_from(text, start + 1), quote, &attribute->holds_syntax);
        *at = MIN(start + attribute->raw.len + 2, text.len);
    } else {
        *at = until_class(text, start, IS_SPACE | IS_BRACKET);
        attribute->raw = span_slice(text, start, *at);
        attribute->holds_syntax = holds_syntax(attribute->raw);
    }
    return true;
}

bool tag_take_attribute(Span text, size_t *at, TagAttribute *attribute) {
    return take_attribute(text, at, attribute);
}

static inline TagContent content_of(Span name) {
    if (span_equal_nocase(name, SPAN("script")) || span_equal_nocase(name, SPAN("style")))
        return CONTENT_CODE;
    return span_equal_nocase(name, SPAN("textarea")) ? CONTENT_TEXT : CONTENT_MARKUP;
}

// Returns where they end.
static inline size_t scan_attributes(Span text, size_t start, Tag *tag) {
    size_t at = start;
    bool hidden = false;
    TagAttribute spare;
    for (TagAttribute *next = tag->kept; take_attribute(text, &at, next);
         next = tag->kept_count < KEPT_ATTRIBUTES ? &tag->kept[tag->kept_count] : &spare) {
        if (span_equal_nocase(next->name, SPAN("name")) ||
            span_equal_nocase(next->name, SPAN("key")) ||
            span_equal_nocase(next->name, SPAN("property")))
            tag->label = next->raw;
        hidden |= span_equal_nocase(next->name, SPAN("type")) &&
                  span_equal_nocase(next->raw, SPAN("password"));
        tag->odd |= next->is_odd;
        if (next != &spare) {
            tag->kept_count++;
            tag->kept_len = at - start;
        }
    }
    if (hidden)
        tag->label = SPAN("password");
    return at;
}

bool tag_scan(Span text, size_t start, Tag *tag) {
    if (!g_ascii_isalpha(span_at(text, start + 1)) && span_at(text, start + 1) != '_')
        return false;
    size_t attributes = skip_class(text, start + 2, IS_IN_TAG_NAME);
    Span name = span_slice(text, start + 1, attributes);
    tag->name = name;
    tag->label = SPAN_ABSENT;
    tag->start = start;
    tag->end = attributes;
    tag->odd = false;
    tag->kept_count = tag->kept_len = 0;
    char next = span_at(text, attributes);
    if (next != '>' && !(classes[(uint8_t)next] & (IS_SPACE | IS_SLASH)))
        return false;
    size_t at = next == '>' ? attributes : scan_attributes(text, attributes, tag);
    tag->attributes = span_slice(text, attributes, at);
    size_t end = skip_class(text, at, IS_SPACE | IS_SLASH);
    tag->end = MIN(end + 1, text.len);
    tag->closing = end > at && text.ptr[end - 1] == '/'               ? CLOSING_OWN
                   : word_is_among(name, "br hr img input meta link") ? CLOSING_UNSURE
                                                                      : CLOSING_LATER;
    tag->empty = tag_is_empty(tag->closing, span_from(text, tag->end));
    tag->content = content_of(name);
    return span_at(text, end) == '>' || (end == text.len && at > attributes);
}

size_t past_json_string(Span text, size_t start, size_t at) {
    const char *quote = at > start ? memrchr(text.ptr + start, '"', at - start) : NULL;
    if (!quote)
        return at;
    Span before = span_trim(span_between(text.ptr + start, quote));
    if (!span_ends_with(before, SPAN("\":")))
        return at;
    size_t end = span_until(text, at, "\"\r\n");
    return span_at(text, end) == '"' && byte_in(span_at(text, end + 1), ",}") ? end : at;
}
