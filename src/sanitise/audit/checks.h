// The audit's checks; private to audit/.
#pragma once

#include "sanitise/audit/baseline_texts.h"
#include "sanitise/source/source.h"

// What the rules missed. Adds the corpus's lines to `lines`.
bool check_contents(Audit *audit, GivenSearch *given, uint64_t *lines, GError **error);

// What the comparisons of all the files share. Zeroed, it is ready.
typedef struct {
    Source *source;  // the latest. The files of a split corpus learn from the same captures.
    bool is_tallied; // a split corpus has too many files to give each a line
    guint true_files;
    guint skipped_files;
} Provenance;

// Whether a fresh extract gives these lines.
bool check_against_captures(Audit *audit, Provenance *provenance, BaselineTexts *baseline,
                            GError **error);

// Call once, after all the files.
void provenance_finish(Audit *audit, Provenance *provenance, BaselineTexts *baseline);

void provenance_clear(Provenance *provenance);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Provenance, provenance_clear)

// Whether git or other users have the captures or secrets.env.
void check_file_permissions(Audit *audit);
