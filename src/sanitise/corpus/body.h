// A body of any size as a JSON string, in pieces, so that it need not be held a second time.
#pragma once

#include "core/base/span.h"

typedef enum {
    BODY_ASCII,
    BODY_UTF8,
    BODY_BASE64
} BodyEncoding;

BodyEncoding corpus_body_encoding(Span body);

// Appends the first piece of `bytes`, without quotes, and returns the rest.
Span corpus_append_piece(GString *out, Span bytes, BodyEncoding encoding);
