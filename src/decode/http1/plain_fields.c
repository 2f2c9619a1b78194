#include "decode/http1/plain_fields.h"

#include "core/base/byte_vector.h"

static inline ByteVector name_bytes(ByteVector bytes) {
    return (ByteVector)(((ByteVector)((bytes | 0x20) - 'a') <= 'z' - 'a') | (bytes == '-') |
                        (bytes == '_')) |
           byte_vector_digits(bytes);
}

static inline size_t name_end(Span text, size_t at) {
    for (; at + sizeof(ByteVector) <= text.len; at += sizeof(ByteVector)) {
        uint64_t others = byte_vector_bits(~name_bytes(byte_vector_load(text.ptr + at)));
        if (others)
            return at + (size_t)__builtin_ctzll(others);
    }
    return span_skip_alnum(text, at, "-_");
}

static inline size_t find_low_byte(Span text, size_t at) {
    for (; at + sizeof(ByteVector) <= text.len; at += sizeof(ByteVector)) {
        uint64_t low = byte_vector_bits((ByteVector)(byte_vector_load(text.ptr + at) <= '\r'));
        if (low)
            return at + (size_t)__builtin_ctzll(low);
    }
    while (at < text.len && (uint8_t)text.ptr[at] > '\r')
        at++;
    return at;
}

static inline bool ends_line(Span text, size_t at) {
    return text.len - at >= strlen("\r\n") && memcmp(text.ptr + at, "\r\n", strlen("\r\n")) == 0;
}

Span plain_fields_parse(Span bytes, PlainFields *fields) {
    size_t at = 0;
    for (fields->count = 0; !ends_line(bytes, at); fields->count++) {
        size_t colon = name_end(bytes, at);
        size_t line_end = find_low_byte(bytes, at);
        if (colon == at || !ends_line(bytes, line_end) || bytes.ptr[colon] != ':' ||
            fields->count == MOST_PLAIN_FIELDS)
            return SPAN_ABSENT;
        size_t start = colon + 1;
        size_t end = line_end;
        while (bytes.ptr[end - 1] == ' ')
            end--;
        while (start < end && bytes.ptr[start] == ' ')
            start++;
        fields->items[fields->count] =
            (Header){{bytes.ptr + at, colon - at}, {bytes.ptr + start, end - start}};
        at = line_end + strlen("\r\n");
    }
    return span_slice(bytes, 0, at + strlen("\r\n"));
}
