#include "decode/values/tag.h"

#include "core/base/words.h"

#define SPACES " \t\r\n\f"

size_t tag_name_end(Span text, size_t at) {
    while (g_ascii_isalnum(span_at(text, at)) || byte_in(span_at(text, at), "_-:.@") ||
           (unsigned char)span_at(text, at) >= 0x80)
        at++;
    return at;
}

bool tag_take_attribute(Span text, size_t *at, Span *name, Span *raw) {
    size_t start = span_skip(text, *at, SPACES "/");
    // A browser would take a < for part of a name. Stopping there keeps "a<b ..." in prose short.
    if (start == text.len || byte_in(text.ptr[start], "<>"))
        return false;
    size_t end = span_until(text, start + 1, SPACES "/<>=");
    *name = span_slice(text, start, end);
    *raw = SPAN_ABSENT;
    *at = end;
    start = span_skip(text, end, SPACES);
    if (span_at(text, start) != '=')
        return true;
    start = span_skip(text, start + 1, SPACES);
    char quote[] = {span_at(text, start), '\0'};
    bool quoted = byte_in(quote[0], "\"'");
    end = span_until(text, start + quoted, quoted ? quote : SPACES "<>");
    *raw = span_slice(text, start + quoted, end);
    *at = MIN(end + quoted, text.len);
    return true;
}

bool tag_scan(Span text, size_t start, Tag *tag) {
    if (!g_ascii_isalpha(span_at(text, start + 1)) && span_at(text, start + 1) != '_')
        return false;
    size_t attributes = tag_name_end(text, start + 1);
    size_t at = attributes;
    *tag = (Tag){.name = span_slice(text, start + 1, at), .start = start, .end = at};
    if (!byte_in(span_at(text, at), SPACES "/>"))
        return false;
    bool hidden = false;
    for (Span name, raw; tag_take_attribute(text, &at, &name, &raw);) {
        if (span_equal_nocase(name, SPAN("name")) || span_equal_nocase(name, SPAN("key")) ||
            span_equal_nocase(name, SPAN("property")))
            tag->label = raw;
        hidden |= span_equal_nocase(name, SPAN("type")) && span_equal_nocase(raw, SPAN("password"));
        tag->odd |= span_until(name, 0, "\"'&\\%") < name.len || span_ends_with(name, SPAN(":"));
    }
    if (hidden)
        tag->label = SPAN("password");
    tag->attributes = span_slice(text, attributes, at);
    size_t end = span_skip(text, at, SPACES "/");
    tag->empty = end > at && text.ptr[end - 1] == '/';
    tag->end = MIN(end + 1, text.len);
    // HTML never closes these, but XML may use the same names for elements with text.
    tag->empty |= word_is_among(tag->name, "br hr img input meta link") &&
                  !span_starts_with(span_from(text, span_until(text, tag->end, "<")), SPAN("</"));
    return span_at(text, end) == '>' || (end == text.len && tag->attributes.len);
}
