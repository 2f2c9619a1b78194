// A later release redacts differently, so its extract differs from a corpus that nobody has
// touched. This tells that case from an edit; private to audit/.
#pragma once

#include "sanitise/redact/redactor.h"

typedef enum {
    LINE_IS_EDITED, // or the rules or the captures have changed
    LINE_IS_OLDER,  // and true to its capture
    LINE_HAS_SECRET // it is older, and keeps something that goes now
} LineDifference;

typedef struct {
    const Rules *rules;
    Redactor *redactor;          // has learnt the captures, and made `fresh`
    const Transaction *captured; // unsanitised
    Transaction *fresh;
    Transaction *stored; // as read from `line`
    Span line;
} DifferingLine;

LineDifference line_difference(const DifferingLine *differing);
