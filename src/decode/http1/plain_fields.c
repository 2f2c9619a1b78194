#include "decode/http1/plain_fields.h"

#include "core/base/byte_vector.h"

static inline ByteVector name_ends(ByteVector bytes) {
    return ~(byte_vector_letters(bytes) | byte_vector_digits(bytes) |
             (ByteVector)((bytes == '-') | (bytes == '_')));
}

static inline ByteVector low_bytes(ByteVector bytes) {
    return (ByteVector)(bytes <= '\r');
}

static inline bool ends_line(Span text, size_t at) {
    return text.len - at >= strlen("\r\n") && memcmp(text.ptr + at, "\r\n", strlen("\r\n")) == 0;
}

Span plain_fields_parse(Span bytes, PlainFields *fields) {
    size_t at = 0;
    for (fields->count = 0; !ends_line(bytes, at); fields->count++) {
        size_t colon = bytes_find(bytes.ptr, bytes.len, at, name_ends);
        size_t line_end = bytes_find(bytes.ptr, bytes.len, at, low_bytes);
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
