#include "decode/protobuf/reader.h"

#include "core/base/words.h"
#include "decode/protobuf/guess.h"

static bool type_is_protobuf(Span type) {
    if (!span_starts_with_nocase(type, SPAN("application/")))
        return false;
    Span subtype = span_from(type, strlen("application/"));
    return span_ends_with_nocase(subtype, SPAN("protobuf")) ||
           span_ends_with_nocase(subtype, SPAN("+proto")) ||
           word_is_among(subtype, "grpc grpc-web grpc-web-text proto x-proto protobuffer "
                                  "x-protobuffer");
}

// As in "application/x-protobuf; messageType=shop.Order".
static const ProtobufType *type_in_parameters(Span header) {
    for (Span value, name; span_split(&header, ';', &value);) {
        span_split(&value, '=', &name);
        if (!word_is_among(span_trim(name), "messageType proto type"))
            continue;
        size_t start = span_skip(value, 0, " \"");
        return protobuf_type_named(span_slice(value, start, span_until(value, start, " \"")));
    }
    return NULL;
}

// Every body is asked about, often. Few start as a message can, which spares finding their type.
static bool may_start_message(Span content) {
    return !content.len || !(span_starts_with(content, SPAN("{\"")) || content.ptr[0] == '<');
}

bool protobuf_open(const Message *carrier, bool is_answer, Span content, ProtobufValue *root) {
    if (!carrier || !content.ptr || !may_start_message(content) ||
        !type_is_protobuf(message_media_type(carrier)) || !wire_is_message(content))
        return false;
    *root = protobuf_root(content,
                          type_in_parameters(headers_find(&carrier->headers, SPAN("Content-Type")))
                              ?: protobuf_type_of_call(message_call(carrier), is_answer));
    return true;
}

bool protobuf_may_be(const ProtobufValue *value, ProtobufKind kind) {
    Span bytes = value->wire.bytes;
    if (value->wire.type != protobuf_wire_type(kind))
        return false;
    if (kind == PROTOBUF_MESSAGE)
        return value->depth < PROTOBUF_MAX_DEPTH && wire_is_message(bytes);
    if (kind == PROTOBUF_TIMESTAMP)
        return protobuf_read_timestamp(bytes, &(int64_t){0}, &(uint64_t){0});
    return kind != PROTOBUF_PACKED && (kind != PROTOBUF_TEXT || span_is_utf8(bytes));
}

static bool is_packed(const ProtobufValue *value) {
    WireField item = {.type = protobuf_wire_type(value->member->kind)};
    if (!value->member->is_repeated || value->wire.type != WIRE_LENGTH || item.type == WIRE_LENGTH)
        return false;
    for (Span rest = value->wire.bytes; rest.len;) {
        if (!wire_take_value(&rest, &item))
            return false;
    }
    return true;
}

// A field of bytes often holds text or another message.
static ProtobufKind kind_of(const ProtobufValue *value) {
    const ProtobufMember *member = value->member;
    ProtobufKind declared = value->type && member->kind == PROTOBUF_BYTES ? PROTOBUF_MESSAGE
                            : member                                      ? member->kind
                                                                          : PROTOBUF_BYTES;
    if (declared != PROTOBUF_BYTES && protobuf_may_be(value, declared))
        return declared;
    if (member && is_packed(value))
        return PROTOBUF_PACKED;
    ProtobufKind guessed = protobuf_guess_kind(&value->wire);
    return guessed == PROTOBUF_MESSAGE && value->depth >= PROTOBUF_MAX_DEPTH ? PROTOBUF_BYTES
                                                                             : guessed;
}

// An Any's first field names the type of its second.
static const ProtobufType *type_of(ProtobufReader *reader, const ProtobufValue *value) {
    if (!value->member || !protobuf_type_is_any(reader->outer->type))
        return value->member ? protobuf_type_named(value->member->type_name) : NULL;
    Span url = reader->type_url;
    const char *slash = url.len ? memrchr(url.ptr, '/', url.len) : NULL;
    reader->type_url = value->wire.number == 1 ? value->wire.bytes : SPAN_ABSENT;
    return slash ? protobuf_type_named(span_between(slash + 1, span_end(url))) : NULL;
}

bool protobuf_next(ProtobufReader *reader, ProtobufValue *value) {
    const ProtobufValue *outer = reader->outer;
    if (outer->kind == PROTOBUF_PACKED) {
        *value = *outer;
        value->kind = outer->member->kind;
        value->wire.type = protobuf_wire_type(value->kind);
        return wire_take_value(&reader->rest, &value->wire);
    }
    if (!wire_take_field(&reader->rest, &value->wire))
        return false;
    value->depth = outer->depth + 1;
    value->member = protobuf_member(outer->type, value->wire.number);
    value->type = type_of(reader, value);
    value->kind = kind_of(value);
    return true;
}

void protobuf_visit_leaves(const ProtobufValue *outer, ProtobufVisitor visit, void *context) {
    ProtobufReader reader = protobuf_reader(outer);
    for (ProtobufValue value; protobuf_next(&reader, &value);) {
        if (protobuf_has_children(&value))
            protobuf_visit_leaves(&value, visit, context);
        else
            visit(&value, context);
    }
}
