#include "decode/protobuf/wire.h"

enum {
    LONGEST_VARINT = 10
};

static bool take_varint(Span *rest, uint64_t *number) {
    *number = 0;
    for (size_t i = 0; i < MIN(rest->len, LONGEST_VARINT); i++) {
        uint64_t byte = (unsigned char)rest->ptr[i];
        *number |= (byte & 0x7f) << 7 * i;
        if (byte < 0x80) {
            *rest = span_from(*rest, i + 1);
            return i + 1 < LONGEST_VARINT || byte <= 1;
        }
    }
    return false;
}

static bool take_bytes(Span *rest, uint64_t len, WireField *field) {
    if (len > rest->len)
        return false;
    field->bytes = span_slice(*rest, 0, len);
    *rest = span_from(*rest, len);
    return true;
}

bool wire_take_value(Span *rest, WireField *field) {
    const char *start = rest->ptr;
    field->length = (Span){start, 0};
    field->bits = 0;
    if (field->type == WIRE_FIXED64 || field->type == WIRE_FIXED32) {
        if (!take_bytes(rest, field->type == WIRE_FIXED64 ? 8 : 4, field))
            return false;
        memcpy(&field->bits, start, field->bytes.len);
        field->bits = GUINT64_FROM_LE(field->bits);
        return true;
    }
    if ((field->type != WIRE_VARINT && field->type != WIRE_LENGTH) ||
        !take_varint(rest, &field->bits))
        return false;
    field->bytes = span_between(start, rest->ptr);
    if (field->type == WIRE_VARINT)
        return true;
    field->length = field->bytes;
    return take_bytes(rest, field->bits, field);
}

static bool take_tag(Span *rest, WireField *field) {
    uint64_t tag = 0;
    if (!take_varint(rest, &tag) || tag > UINT32_MAX)
        return false;
    *field = (WireField){.number = (uint32_t)(tag >> 3), .type = (WireType)(tag & 7)};
    return field->number > 0;
}

static bool take_group(Span *rest, WireField *group) {
    uint32_t open[PROTOBUF_MAX_DEPTH] = {group->number};
    size_t depth = 1;
    group->length = group->bytes = span_slice(*rest, 0, 0);
    for (WireField inner; depth;) {
        group->bytes = span_between(group->bytes.ptr, rest->ptr);
        if (!take_tag(rest, &inner))
            return false;
        if (inner.type == WIRE_GROUP && depth < G_N_ELEMENTS(open))
            open[depth++] = inner.number;
        else if (inner.type == WIRE_GROUP_END ? open[--depth] != inner.number
                                              : !wire_take_value(rest, &inner))
            return false;
    }
    return true;
}

bool wire_take_field(Span *rest, WireField *field) {
    Span after = *rest;
    if (!take_tag(&after, field) ||
        !(field->type == WIRE_GROUP ? take_group : wire_take_value)(&after, field))
        return false;
    *rest = after;
    return true;
}

bool wire_is_message(Span bytes) {
    for (WireField field; bytes.len;) {
        if (!wire_take_field(&bytes, &field))
            return false;
    }
    return true;
}

void wire_append_varint(GString *out, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        g_string_append_c(out, (char)(number | 0x80));
    g_string_append_c(out, (char)number);
}
