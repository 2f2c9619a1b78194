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

// <name>label</name><value>
static Span label_before_element(Span before) {
    size_t name =
        span_ends_with(before, SPAN(">")) ? bytes_find_last(before.ptr, before.len, tag_starts) : 0;
    Span end_tag = span_from(before, name);
    // The cells of a table are many.
    if (!name || end_tag.ptr[0] != '/' ||
        !(span_equal(end_tag, SPAN("/td>")) ||
          name_ends_with_word(end_tag, LABEL_WORDS " th td dt")))
        return SPAN_ABSENT;
    size_t label = bytes_find_last(before.ptr, name - 1, tag_ends);
    return label ? span_trim(span_slice(before, label, name - 1)) : SPAN_ABSENT;
}

// "Your password is <b>", or "Password: <b>"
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

Span element_label(const Layer *layer, Span name, const char *start) {
    Span before = text_before(layer, start);
    before.len = bytes_find_last(before.ptr, before.len, not_blanks);
    return name_is_emphasis(name) ? label_in_sentence(before) : label_before_element(before);
}
