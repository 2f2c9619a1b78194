// One interface over the compression libraries; private to values/.
#pragma once

#include "core/base/span.h"

typedef enum {
    DECODED,
    DECODED_BROKEN,
    DECODED_CUT,
    DECODED_TOO_LARGE,
    DECODED_WINDOW_TOO_LARGE, // zstd asks for more than its default limit of 128 MiB
    DECODED_WITH_SURPLUS      // the stream is whole, and other bytes follow it
} Decoded;

typedef struct {
    const char *name;
    Decoded (*decode)(Span input, size_t limit, GString *out);
    void (*encode)(Span input, GString *out);
    bool is_deflate; // so a byte stands for 1,032 at most
} Codec;

// NULL for a name that is not known.
const Codec *codec_named(Span name);
