// Spellings that rewrite a whole value, where an escaping rewrites single characters: base64, hex,
// another character set, other line ends, or as Protocol Buffers write it.
#pragma once

#include "decode/protobuf/scalar.h"

typedef enum {
    RECODING_NONE,
    RECODING_LATIN1,    // UTF-8 to Latin-1
    RECODING_WIDENED,   // each byte taken for Latin-1, and written in UTF-8
    RECODING_CRLF,      // each LF as CRLF
    RECODING_LF,        // each CRLF as LF
    RECODING_BYTES,     // the bytes that hex stands for
    RECODING_TIMESTAMP, // these are the times and numbers of Protocol Buffers
    RECODING_VARINT,
    RECODING_ZIGZAG,
    RECODING_FIXED64,
    RECODING_DOUBLE,
    RECODING_FIXED32,
    RECODING_FLOAT,
    RECODING_HEX,
    RECODING_HEX_UPPER,
    RECODING_BASE64,
    RECODING_BASE64_BARE, // without padding
    RECODING_BASE64_WEB,  // with - and _
    RECODING_BASE64_WEB_BARE,
    RECODING_COUNT
} Recoding;

// As a redaction record's `spelling` has it, such as "base64-web".
const char *recoding_name(Recoding recoding);

// RECODING_NONE for any other name.
Recoding recoding_named(Span name);

// How a field of that kind writes its text, and the reverse: PROTOBUF_TEXT for any other recoding.
Recoding recoding_of_protobuf(ProtobufKind kind);
ProtobufKind protobuf_kind_of_recoding(Recoding recoding);

// Whether only a number or a time can be written so, and no placeholder.
static inline bool recoding_is_numeric(Recoding recoding) {
    return recoding >= RECODING_TIMESTAMP && recoding <= RECODING_FLOAT;
}

// False, with nothing appended, if the text has no such spelling.
bool recoding_append(GString *out, Recoding recoding, Span text);

// The hex or base64 in which `text` is written as `written`, or RECODING_NONE.
Recoding recoding_between(Span text, Span written);

// Bytes that are no digits, such as line breaks, are passed over.
void hex_decode_append(GString *out, Span text);

// Appends the bytes of gRPC's binary metadata, which is a header such as trace-bin in base64, and
// gives its kind of base64. RECODING_NONE for any other header, and for a placeholder.
Recoding binary_metadata_decode(GString *out, Span name, Span written);

// What base64 stands for, if that is printable ASCII, as random bytes are not; else NULL.
GString *base64_decode_text(Span text);
