// Protocol Buffers. A message is an object whose members may repeat, as the elements of XML do.
#include "decode/values/walker.h"

#include "decode/protobuf/guess.h"

static void keep_bytes(const ProtobufValue *value, void *context) {
    const Layer *layer = context;
    Span bytes = value->wire.bytes;
    if (value->kind == PROTOBUF_TEXT || value->kind == PROTOBUF_BYTES)
        memcpy(layer->buffer->str + (bytes.ptr - layer->raw.ptr), bytes.ptr, bytes.len);
}

Layer protobuf_layer(const ProtobufValue *root) {
    Span raw = root->wire.bytes;
    GString *buffer = g_string_set_size(g_string_sized_new(raw.len), raw.len);
    memset(buffer->str, 0, raw.len);
    Layer layer = {.raw = raw, .text = span_of_buffer(buffer), .buffer = buffer};
    protobuf_visit_leaves(root, keep_bytes, &layer);
    return layer;
}

// The same bytes in the layer's text.
static Span text_of(const Scope *scope, const ProtobufValue *value) {
    size_t start = (size_t)(value->wire.bytes.ptr - scope->layer->raw.ptr);
    return span_slice(scope->layer->text, start, start + value->wire.bytes.len);
}

static void visit_recoded(const Scope *scope, Value value, Layer *outer, Span raw) {
    const ProtobufValue *own = value.protobuf;
    g_autoptr(GString) text = g_string_new(NULL);
    protobuf_append_text(text, own->kind, &own->wire);
    Layer layer = {outer, raw, span_of_buffer(text),
                   .escaping = escaping_of_recoding(recoding_of_protobuf(own->kind))};
    value.layer = &layer;
    value.text = layer.text;
    scope_visit(scope, &value);
}

static void walk_bytes(const Scope *scope, Value value) {
    value.text = text_of(scope, value.protobuf);
    if (value.text.len > PROTOBUF_LONGEST_IN_HEX)
        scope_visit(scope, &value);
    else
        visit_recoded(scope, value, scope->layer, value.text);
    walk_binary(&(Scope){scope->walker, scope->layer, &value, value.text});
}

static void walk_value(const Scope *scope, Value value);

static void walk_children(const Scope *scope, const ProtobufValue *outer, Value child) {
    ProtobufReader reader = protobuf_reader(outer);
    for (ProtobufValue value; protobuf_next(&reader, &value); child.index++) {
        child.name = value.member ? value.member->name : SPAN_ABSENT;
        child.protobuf = &value;
        walk_value(scope, child);
    }
}

static void walk_value(const Scope *scope, Value value) {
    const ProtobufValue *own = value.protobuf;
    value.kind = own->kind == PROTOBUF_MESSAGE                              ? VALUE_OBJECT
                 : protobuf_kind_is_number(own->kind)                       ? VALUE_NUMBER
                 : own->kind == PROTOBUF_BOOL || own->kind == PROTOBUF_ENUM ? VALUE_LITERAL
                                                                            : VALUE_STRING;
    if (own->kind == PROTOBUF_MESSAGE) {
        value.text = span_slice(text_of(scope, own), 0, 0);
        Value child = scope_value(scope, VALUE_LITERAL, SPAN_ABSENT, 0);
        child.parent = &value;
        child.inherited = scope_visit(scope, &value);
        walk_children(scope, own, child);
    } else if (own->kind == PROTOBUF_PACKED) {
        walk_children(scope, own, value);
    } else if (own->kind == PROTOBUF_TEXT) {
        walk_scalar(scope, value, text_of(scope, own), ESCAPING_NONE);
    } else if (own->kind == PROTOBUF_BYTES) {
        walk_bytes(scope, value);
    } else {
        visit_recoded(scope, value, scope->layer, text_of(scope, own));
    }
}

void walk_protobuf(const Scope *scope, const ProtobufValue *root) {
    Value value = scope_value(scope, VALUE_OBJECT, SPAN_ABSENT, 0);
    value.protobuf = root;
    walk_value(scope, value);
}

bool walk_binary_metadata(const Scope *scope, Value header) {
    if (!span_ends_with_nocase(header.name, SPAN("-bin")))
        return false;
    g_autoptr(GString) bytes = g_string_new(NULL);
    Recoding recoding = binary_metadata_decode(bytes, header.name, scope->text);
    if (!recoding)
        return false;
    Layer layer = {scope->layer, scope->text, span_of_buffer(bytes),
                   .escaping = escaping_of_recoding(recoding)};
    g_autoptr(GString) hex = g_string_new(NULL);
    recoding_append(hex, RECODING_HEX, layer.text);
    Layer inner = {&layer, layer.text, span_of_buffer(hex),
                   .escaping = escaping_of_recoding(RECODING_BYTES)};
    header.layer = bytes_are_text(layer.text) ? &layer : &inner;
    header.text = header.layer->text;
    scope_visit(scope, &header);
    return true;
}
