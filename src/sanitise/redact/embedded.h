// Content that a field holds in a form that no edit can reach into: hex, base64, a compressed file
// or part that no header declares, or a member of an archive. These may nest.
#pragma once

#include "decode/values/encoded.h"
#include "decode/values/field.h"

// Valid during its visit.
typedef struct {
    const Field *field; // the content, as a body of its own
    // The outermost hex or base64 that holds it, which can be replaced as a whole. NULL if there is
    // none, and then only withholding the body takes it out.
    const Decoding *carrier;
    bool is_readable; // false for bytes that may be noise, where only an echo means anything
} Embedded;

typedef void (*EmbeddedVisitor)(const Embedded *embedded, void *context);

typedef struct {
    size_t limit;      // on the bytes that are unpacked in all
    bool has_long_run; // false spares the field itself the search for hex and base64
    bool only_readable;
    EmbeddedVisitor visit;
    void *context;
} EmbeddedOptions;

// Returns NULL, or why a file in the field cannot be checked, as in "past the decompression limit".
const char *embedded_search(const Field *field, EmbeddedOptions options);
