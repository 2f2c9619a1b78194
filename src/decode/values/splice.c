#include "decode/values/splice.h"

typedef struct {
    Span bytes; // of the field
    GString *out;
} Splice;

typedef struct {
    Edit *items;
    size_t count;
} Edits;

static size_t offset_of(const Splice *splice, const char *at) {
    return (size_t)(at - splice->bytes.ptr);
}

static void append_edited(const Splice *splice, Span part, Edits edits) {
    size_t at = offset_of(splice, part.ptr);
    for (Edit *edit = edits.items; edit < edits.items + edits.count; edit++) {
        span_append(splice->out, span_slice(splice->bytes, at, edit->offset));
        at = edit->offset + edit->length;
        edit->offset = splice->out->len;
        span_append(splice->out, edit->replacement);
    }
    span_append(splice->out, span_between(splice->bytes.ptr + at, span_end(part)));
}

// Takes off `rest` the first edits, as far as they lie inside `part`.
static Edits take_edits_in(const Splice *splice, Edits *rest, Span part) {
    Edits inside = {rest->items, 0};
    for (; rest->count &&
           span_holds(part, (Span){splice->bytes.ptr + rest->items->offset, rest->items->length});
         rest->items++, rest->count--)
        inside.count++;
    return inside;
}

// A secret can look like a message by chance, and an edit then covers what seemed its tags.
static bool spares_tags(const Splice *splice, const ProtobufValue *message, Edits edits) {
    Span rest = message->wire.bytes;
    for (WireField field; edits.count && wire_take_field(&rest, &field);)
        take_edits_in(splice, &edits, field.bytes);
    return !edits.count;
}

static void append_value(const Splice *splice, const ProtobufValue *value, Edits edits);

static void append_field(const Splice *splice, const ProtobufValue *field, Edits edits) {
    size_t start = splice->out->len;
    append_value(splice, field, edits);
    g_autoptr(GString) length = g_string_new(NULL);
    if (field->wire.length.len && splice->out->len - start != field->wire.bytes.len)
        wire_append_varint(length, splice->out->len - start);
    else
        span_append(length, field->wire.length);
    g_string_insert_len(splice->out, (gssize)start, length->str, (gssize)length->len);
    for (size_t i = 0; i < edits.count; i++)
        edits.items[i].offset += length->len;
}

static void append_value(const Splice *splice, const ProtobufValue *value, Edits edits) {
    if (value->kind != PROTOBUF_MESSAGE || !spares_tags(splice, value, edits)) {
        append_edited(splice, value->wire.bytes, edits);
        return;
    }
    const char *copied = value->wire.bytes.ptr;
    ProtobufReader reader = protobuf_reader(value);
    for (ProtobufValue field; edits.count && protobuf_next(&reader, &field);) {
        Edits inside = take_edits_in(splice, &edits, field.wire.bytes);
        if (!inside.count)
            continue;
        span_append(splice->out, span_between(copied, field.wire.length.ptr));
        append_field(splice, &field, inside);
        copied = span_end(field.wire.bytes);
    }
    span_append(splice->out, span_between(copied, span_end(value->wire.bytes)));
}

Span field_splice(Arena *arena, const Field *field, Edit *edits, size_t count) {
    ProtobufValue root;
    if (field_open_protobuf(field, &root)) {
        Splice splice = {*field->bytes, g_string_sized_new(field->bytes->len)};
        append_value(&splice, &root, (Edits){edits, count});
        return arena_adopt(arena, splice.out);
    }
    Span spliced = splice_edits(arena, *field->bytes, edits, count);
    size_t growth = 0; // may wrap, as may the sum that it goes into
    for (size_t i = 0; i < count; i++) {
        edits[i].offset += growth;
        growth += edits[i].replacement.len - edits[i].length;
    }
    return spliced;
}
