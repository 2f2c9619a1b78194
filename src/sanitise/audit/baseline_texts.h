// DIR/baseline.json and DIR/accepted.ini are committed too, so their texts are searched like a
// corpus; private to audit/.
#pragma once

#include "sanitise/audit/given_search.h"

typedef struct BaselineTexts BaselineTexts;

// It has no texts if there are no such files. `audit` must outlive it.
BaselineTexts *baseline_texts_read(Audit *audit, GError **error);
void baseline_texts_free(BaselineTexts *baseline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BaselineTexts, baseline_texts_free)

// Notes each text that holds a secret that `redactor` has learnt from captures.
void baseline_texts_search_echoes(BaselineTexts *baseline, Redactor *redactor);

// Call once, after the corpora. Searches for formats and given secrets, and prints the findings.
void baseline_texts_check(BaselineTexts *baseline, GivenSearch *given);
