// What the audit's checks share. Findings and advice go to `out`; no value is ever printed.
#pragma once

#include "sanitise/redact/redactor.h"
#include "sanitise/redact/search_ahead.h"

typedef struct {
    const char *dir;
    const Rules *rules;
    const GArray *given; // of GivenSecret
    bool strict;         // a random-looking value is a finding, and not advice
    GString *out;

    const char *corpus_path; // the one that is being checked
    Redactor *unshowable;    // knows each value that was found, since a name may hold one
    SearchAhead *ahead;      // for all the files, since it is slow to set up
    GHashTable *accepted;    // the hashes of the JWTs, keys and the like that `keep` accepts
    GHashTable *advised;     // the places of earlier files; NULL unless the corpus is split
    size_t repeated_advice;
    size_t findings;
} Audit;

// Each appends one escaped line. A finding is also counted.
void audit_finding(Audit *audit, const char *format, ...) G_GNUC_PRINTF(2, 3);
void audit_say(Audit *audit, const char *format, ...) G_GNUC_PRINTF(2, 3);

// The files of a split corpus show much the same, so advice on a place is given for the first
// alone. Notes this one, and counts it if it is a repeat.
bool audit_repeats_advice(Audit *audit, const char *what, Span place_key);

// Appends a name, a pointer or a path, with * for each step that could be a secret.
void audit_append_masked(Audit *audit, GString *out, Span text);
