// What must be replaced in a transaction: named secrets and echoes, with overlaps settled.
#pragma once

#include "sanitise/redact/body_finds.h"
#include "sanitise/redact/secrets.h"

typedef struct {
    Field field;
    Spot spot;
    Span secret;
    Secret *known; // the table's entry, or NULL if it has none yet
    const Rule *rule;
    Span at;
    Recoding recoding; // in which the secret is written there, under any escapes
    bool is_number;    // a number or a Timestamp, which becomes 0
} Replacement;

typedef struct {
    const Secrets *secrets;
    Finder *finder;
    Arena *arena;    // takes the spans of the changes
    GArray *changes; // of Replacement: field by field, and in order within each
    GString *text;   // scratch
    size_t limit;    // on unpacking
    uint64_t serial; // of the transaction, from 1; 0 for text that belongs to none
    bool in_error;   // the transaction's answer is one
    bool sent_short; // its request has held a short secret
    bool too_deep;
} Planner;

// Notes the short secrets of a client's message, whose echo in a trailer would be planned before
// it.
void plan_ahead(const Field *field, void *context);

// Adds the changes for one field. `digest` is a part of it that must go as well, or absent.
// Returns NULL; or for a body, what file in it no edit can make safe: one "with a secret in it".
const char *plan_field(Planner *planner, const Field *field, Span digest, BodyFinds finds);
