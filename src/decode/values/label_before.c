#include "decode/values/label_before.h"

#include "core/base/words.h"

bool name_is_emphasis(Span name) {
    return word_is_among(name, "b strong code kbd samp tt");
}

// <name>label</name><value>
static Span label_before_element(Span before) {
    if (!span_ends_with(before, SPAN(">")))
        return SPAN_ABSENT;
    Span end_tag = take_last(&before, '<');
    // The cells of a table are many.
    bool names = span_equal(end_tag, SPAN("/td>")) ||
                 (span_starts_with(end_tag, SPAN("/")) &&
                  name_ends_with_word(end_tag, LABEL_WORDS " th td dt"));
    return names ? span_trim(take_last(&before, '>')) : SPAN_ABSENT;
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
    Span before = span_trim(text_before(layer, start));
    return name_is_emphasis(name) ? label_in_sentence(before) : label_before_element(before);
}
