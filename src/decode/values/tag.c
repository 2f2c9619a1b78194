#include "decode/values/tag.h"

#include "core/base/words.h"

#define SPACES " \t\r\n\f"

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

bool tag_take_attribute(Span text, size_t *at, Span *name, Span *raw) {
    size_t start = skip_class(text, *at, IS_SPACE | IS_SLASH);
    // A browser would take a < for part of a name. Stopping there keeps "a<b ..." in prose short.
    if (start == text.len || byte_in(text.ptr[start], "<>"))
        return false;
    size_t end = until_class(text, start + 1, IS_SPACE | IS_SLASH | IS_BRACKET | IS_EQUALS);
    *name = span_slice(text, start, end);
    *raw = SPAN_ABSENT;
    *at = end;
    start = skip_class(text, end, IS_SPACE);
    if (span_at(text, start) != '=')
        return true;
    start = skip_class(text, start + 1, IS_SPACE);
    char quote = span_at(text, start);
    bool quoted = byte_in(quote, "\"'");
    *raw = span_from(text, start + quoted);
    raw->len = quoted ? MIN(span_find_byte(*raw, quote), raw->len)
                      : until_class(*raw, 0, IS_SPACE | IS_BRACKET);
    *at = MIN(start + raw->len + 2 * (size_t)quoted, text.len);
    return true;
}

bool tag_scan(Span text, size_t start, Tag *tag) {
    if (!g_ascii_isalpha(span_at(text, start + 1)) && span_at(text, start + 1) != '_')
        return false;
    size_t attributes = tag_name_end(text, start + 1);
    size_t at = attributes;
    tag->name = span_slice(text, start + 1, at);
    tag->label = SPAN_ABSENT;
    tag->start = start;
    tag->end = at;
    tag->odd = false;
    tag->kept_count = tag->kept_len = 0;
    if (!byte_in(span_at(text, at), SPACES "/>"))
        return false;
    bool hidden = false;
    for (Span name, raw; tag_take_attribute(text, &at, &name, &raw);) {
        if (span_equal_nocase(name, SPAN("name")) || span_equal_nocase(name, SPAN("key")) ||
            span_equal_nocase(name, SPAN("property")))
            tag->label = raw;
        hidden |= span_equal_nocase(name, SPAN("type")) && span_equal_nocase(raw, SPAN("password"));
        tag->odd |= until_class(name, 0, IS_ODD) < name.len || span_ends_with(name, SPAN(":"));
        if (tag->kept_count < KEPT_ATTRIBUTES) {
            tag->kept[tag->kept_count++] = (TagAttribute){name, raw};
            tag->kept_len = at - attributes;
        }
    }
    if (hidden)
        tag->label = SPAN("password");
    tag->attributes = span_slice(text, attributes, at);
    size_t end = skip_class(text, at, IS_SPACE | IS_SLASH);
    tag->empty = end > at && text.ptr[end - 1] == '/';
    tag->end = MIN(end + 1, text.len);
    // HTML never closes these, but XML may use the same names for elements with text.
    tag->empty |= byte_in((char)(tag->name.ptr[0] | 0x20), "bhilm") &&
                  word_is_among(tag->name, "br hr img input meta link") &&
                  !span_starts_with(span_from(text, span_until(text, tag->end, "<")), SPAN("</"));
    return span_at(text, end) == '>' || (end == text.len && tag->attributes.len);
}
