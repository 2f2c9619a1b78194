// The redactor's insides; private to redact/.
#pragma once

#include "sanitise/redact/clean.h"
#include "sanitise/redact/plan.h"

struct Redactor {
    const Rules *rules;
    Secrets *secrets;
    Finder *finder;
    GArray *changes;        // scratch, of Replacement
    GString *text;          // scratch
    GHashTable *counts;     // Rule to the replacements that it has made
    GHashTable *early_tags; // entity tags met apart from their bodies
    bool wants_second_look; // one of those may be of a body that holds just an echo
    bool looking_again;
    uint64_t withheld;
    CleanFields unnamed; // where no secret stands by its name
    CleanFields clean;   // where there was no echo either
};
