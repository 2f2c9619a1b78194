// The redactor's insides; private to redact/.
#pragma once

#include "redact/plan.h"
#include "redact/redactor.h"

struct Redactor {
    const Rules *rules;
    Secrets *secrets;
    Finder *finder;
    GArray *changes;        // scratch, of Change
    GHashTable *counts;     // Rule to the replacements that it has made
    GHashTable *early_tags; // entity tags met apart from their bodies
    bool wants_second_look; // one of those may be of a body that holds just an echo
    bool looking_again;
    uint64_t withheld;
};

// A body that is a compressed file, though no header says so, as a field of its own. `content` is
// NULL for any other body.
typedef struct {
    GString *content;
    Message message;
    Field field;
} PackedBody;

void packed_body_open(PackedBody *packed, const Field *body, size_t limit);
void packed_body_close(PackedBody *packed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PackedBody, packed_body_close)
