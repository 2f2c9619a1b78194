// May this corpus be committed? Findings and advice go to `out`; no value is ever printed.
#pragma once

#include "model/rules/rules.h"

typedef struct {
    const char *dir;
    const char *corpus_path; // the one that is being checked
    const Rules *rules;
    GString *out;
    size_t findings;
} Audit;

// Runs every check on one or more corpora, and appends the verdict. False only if the job could not
// be done.
bool audit_run(Audit *audit, const GPtrArray *paths, GError **error);

// Each appends one escaped line. A finding is also counted.
void audit_finding(Audit *audit, const char *format, ...) G_GNUC_PRINTF(2, 3);
void audit_say(Audit *audit, const char *format, ...) G_GNUC_PRINTF(2, 3);
