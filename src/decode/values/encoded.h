// Finds what may be hex or base64 in a text, also under escapes or wrapped over lines, and decodes
// it.
#pragma once

#include "decode/values/layer.h"

// Valid during its visit.
typedef struct {
    Layer *layer;
    Span written; // a part of the layer's text, with its padding
    Span bytes;
    bool is_hex;
    // The bytes are text or a compressed file, so this reading is surely the right one. Any other
    // run is also read from its second, third and fourth byte on, as it may start with a word.
    bool is_readable;
} Decoding;

typedef void (*DecodingVisitor)(const Decoding *decoding, void *context);

// `is_packed` tells a compressed file or an archive by its first bytes.
void encoded_search(Layer *layer, bool only_readable, bool (*is_packed)(Span bytes),
                    DecodingVisitor visit, void *context);

// The least of `written` that can be taken out to take `part` of the bytes with it: in a path, one
// segment. All of it, if it is readable.
Span decoding_around(const Decoding *decoding, Span part);
