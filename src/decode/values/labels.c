#include "decode/values/labels.h"

#include "core/base/words.h"
#include "core/json/scan.h"

enum {
    // An object that is a name and a value is small, and each search must be.
    MAX_MEMBERS = 16,
    MAX_NESTED_BYTES = 1024
};

bool name_needs_label(Span name) {
    return span_ends_with_nocase(name, SPAN("value")) ||
           word_is_among(name, "values val data content params string td dd") ||
           name_is_emphasis(name);
}

// Past the JSON value at `at`, or the text's length if too much is nested there.
static size_t skip_json(Span text, size_t at) {
    size_t depth = 0;
    for (size_t start = at; at < text.len && (depth || !byte_in(text.ptr[at], ",}"));) {
        if (depth && at - start > MAX_NESTED_BYTES)
            return text.len;
        depth = depth + byte_in(text.ptr[at], "{[") - (depth && byte_in(text.ptr[at], "}]"));
        at = byte_in(text.ptr[at], "\"'") ? json_scan_string(text, at).end : at + 1;
    }
    return at;
}

// A string's bytes, or a bare word.
static Span take_scalar(Span text, size_t *at) {
    size_t start = json_skip_space(text, *at);
    bool quoted = byte_in(span_at(text, start), "\"'");
    *at = quoted ? json_scan_string(text, start).end : json_scan_word(text, start);
    return span_slice(text, start + quoted, MAX(start + quoted, *at - quoted));
}

static size_t labels_in_object(const Value *object, Span labels[MAX_LABELS]) {
    Span text = object->layer->text;
    size_t at = (size_t)(object->text.ptr - text.ptr);
    size_t count = 0;
    for (size_t i = 0; i < MAX_MEMBERS && count < MAX_LABELS && byte_in(span_at(text, at), "{,");
         i++) {
        at++;
        Span key = take_scalar(text, &at);
        at = json_skip_space(text, at);
        if (span_at(text, at++) != ':')
            break;
        Span member = take_scalar(text, &at);
        if (member.len && member.len <= LONGEST_LABEL && name_ends_with_word(key, LABEL_WORDS))
            labels[count++] = member;
        at = skip_json(text, at);
    }
    return count;
}

Span mention_context(const Value *mention, Span *written) {
    const Layer *layer = mention->layer;
    bool has_own_layer = mention->text.ptr == layer->text.ptr && layer->outer;
    *written = has_own_layer ? layer->raw : mention->text;
    return has_own_layer ? layer->outer->text : layer->text;
}

// YAML's "- name: label", on the line before "value: …".
static Span label_on_line_before(const Value *mention) {
    Span written;
    Span text = mention_context(mention, &written);
    size_t end = (size_t)(written.ptr - text.ptr);
    Span before = span_slice(text, end - MIN(end, 2 * (size_t)LONGEST_LABEL), end);
    if (!take_last(&before, '\n').ptr)
        return SPAN_ABSENT;
    Span line = take_last(&before, '\n');
    line = line.ptr ? line : before;
    Span label = take_last(&line, ':');
    if (!label.ptr || !name_ends_with_word(line, LABEL_WORDS))
        return SPAN_ABSENT;
    size_t start = span_skip(label, 0, " \t\"'");
    return span_slice(label, start, span_until(label, start, "\"'\r"));
}

// Returns its name.
static Span previous_parameter(const Value *parameter, Span *raw) {
    Span before = text_before(parameter->layer->outer, parameter->layer->raw.ptr);
    if (!parameter->index || !take_last(&before, '&').ptr)
        return SPAN_ABSENT;
    *raw = take_last(&before, '=');
    size_t start = before.len;
    while (start > 0 && !byte_in(before.ptr[start - 1], "&?#"))
        start--;
    return raw->ptr ? span_from(before, start) : SPAN_ABSENT;
}

Span value_previous_name(const Value *parameter) {
    Span raw;
    return previous_parameter(parameter, &raw);
}

// The entry of a map has its key first, as most pairs do.
static Span label_in_protobuf(const Value *value) {
    if (!value->index)
        return SPAN_ABSENT;
    ProtobufReader reader = protobuf_reader(value->parent->protobuf);
    ProtobufValue first;
    bool is_label = protobuf_next(&reader, &first) && first.kind == PROTOBUF_TEXT &&
                    first.wire.number != value->protobuf->wire.number &&
                    first.wire.bytes.len <= LONGEST_LABEL &&
                    (!first.member || name_ends_with_word(first.member->name, LABEL_WORDS));
    return is_label ? first.wire.bytes : SPAN_ABSENT;
}

size_t value_labels(const Value *value, Span labels[MAX_LABELS]) {
    labels[0] = SPAN_ABSENT;
    if (value->protobuf)
        return (labels[0] = label_in_protobuf(value)).len > 0;
    if (value->kind == VALUE_ELEMENT) {
        labels[0] =
            label_at(label_place_of(value->name), text_before(value->layer, value->text.ptr));
        return labels[0].len > 0;
    }
    if (name_is_emphasis(value->name))
        return 0;
    if (value_is_json(value) && value->parent && value->parent->kind == VALUE_OBJECT)
        return value->index < MAX_MEMBERS ? labels_in_object(value->parent, labels) : 0;

    if (value->kind == VALUE_MENTION && span_equal_nocase(value->name, SPAN("value")))
        labels[0] = label_on_line_before(value);
    if (value->kind == VALUE_PARAMETER) {
        Span name = previous_parameter(value, labels);
        name.len -= span_ends_with_nocase(name, SPAN("%5D")) ? strlen("%5D") : 0;
        size_t bracket = name.len;
        while (bracket > 0 && !span_ends_with_nocase(span_slice(name, 0, bracket), SPAN("%5B")))
            bracket--;
        return name_ends_with_word(span_from(name, bracket), LABEL_WORDS) && labels[0].len;
    }
    return labels[0].len > 0;
}
