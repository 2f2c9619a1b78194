// Spellings that rewrite a whole value, where an escaping rewrites single characters: base64, hex,
// another character set, other line ends.
#pragma once

#include "core/base/span.h"

typedef enum {
    RECODING_NONE,
    RECODING_LATIN1,  // UTF-8 to Latin-1
    RECODING_WIDENED, // each byte taken for Latin-1, and written in UTF-8
    RECODING_CRLF,    // each LF as CRLF
    RECODING_LF,      // each CRLF as LF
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

// False, with nothing appended, if the text has no such spelling.
bool recoding_append(GString *out, Recoding recoding, Span text);

// The hex or base64 in which `text` is written as `written`, or RECODING_NONE.
Recoding recoding_between(Span text, Span written);

// These append the bytes that `text` stands for. Base64 may be of either alphabet and need not be
// padded. Bytes outside the alphabet, such as line breaks, are passed over.
void base64_decode_append(GString *out, Span text);
void hex_decode_append(GString *out, Span text);

// What base64 stands for, if that is printable ASCII, as random bytes are not; else NULL.
GString *base64_decode_text(Span text);
