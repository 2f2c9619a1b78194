// Bytes as the JSON strings of a corpus line, quotes included. Whatever some reader would take for
// the end of a line (U+0085, U+2028, U+2029) is escaped.
#pragma once

#include "core/base/span.h"

// Each byte becomes the code point of the same number.
void corpus_append_latin1(GString *out, Span bytes);

// False, with nothing appended, if the bytes are not UTF-8.
bool corpus_append_utf8(GString *out, Span bytes);

typedef enum {
    CONTENT_ASCII,
    CONTENT_UTF8,
    CONTENT_BINARY // written in base64
} BodyEncoding;

BodyEncoding corpus_content_kind(Span bytes);

// For content of any size: appends the first piece of `bytes`, without quotes, and returns the
// rest.
Span corpus_append_piece(GString *out, Span bytes, BodyEncoding kind);
