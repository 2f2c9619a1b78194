#include "decode/values/label_before.h"

#include "core/base/byte_vector.h"
#include "core/base/words.h"

bool name_is_emphasis(Span name) {
    return word_is_among(name, "b strong code kbd samp tt");
}

static inline ByteVector tag_starts(ByteVector bytes) {
    return (ByteVector)(bytes == '<');
}

static inline ByteVector tag_ends(ByteVector bytes) {
    return (ByteVector)(bytes == '>');
}

static inline ByteVector not_blanks(ByteVector bytes) {
    return (ByteVector)((bytes != ' ') & (bytes != '\t') & (bytes != '\r') & (bytes != '\n'));
}

// The text of the element whose end tag is after `before`.
static inline Span text_of_element(Span before) {
    size_t start = bytes_find_last(before.ptr, before.len, tag_ends);
    return start ? span_trim(span_from(before, start)) : SPAN_ABSENT;
}

// `name` is just past the < of the end tag.
__attribute__((noinline)) static Span label_if_named(Span before, size_t name) {
    return name_ends_with_word(span_from(before, name), LABEL_WORDS " th td dt")
               ? text_of_element(span_slice(before, 0, name - 1))
               : SPAN_ABSENT;
}

static inline Span label_in_element(Span before) {
    // The cells of a table are many.
    if (span_ends_with(before, SPAN("</td>")))
        return text_of_element(span_slice(before, 0, before.len - strlen("</td>")));
    size_t name =
        span_ends_with(before, SPAN(">")) ? bytes_find_last(before.ptr, before.len, tag_starts) : 0;
    return name && before.ptr[name] == '/' ? label_if_named(before, name) : SPAN_ABSENT;
}

static Span label_in_sentence(Span before) {
    bool has_colon = span_ends_with(before, SPAN(":"));
    before.len -= has_colon;
    bool has_verb = span_ends_with(before, SPAN(" is"));
    before.len -= has_verb ? strlen(" is") : 0;
    size_t start = before.len;
    while (start > 0 && !byte_in(before.ptr[start - 1], " \t\r\n>"))
        start--;
    return has_colon || has_verb ? span_from(before, start) : SPAN_ABSENT;
}

Span label_at(LabelPlace place, Span before) {
    if (!span_ends_with(before, SPAN(">")))
        before.len = bytes_find_last(before.ptr, before.len, not_blanks);
    return place == LABEL_IN_SENTENCE ? label_in_sentence(before) : label_in_element(before);
}
