// The operations that a rewrite does not have yet: it refuses every step of them with 404, 405 or
// 501, where the old server did not.
#pragma once

#include "analyse/compare/verdict.h"

// For one recording's verdict. Sets `is_refused` on the outcomes of each operation whose every step
// was refused, of those that were played.
void unwritten_note_refusals(Verdict *verdict);

typedef struct {
    Span operation;

    bool may_be_blocked; // each 404 may be for want of what an earlier step failed to make

} UnwrittenOperation;

// An array of UnwrittenOperation in order of first appearance, for the caller to free. An operation
// with a step that was left out is none.
GArray *unwritten_operations(const Verdict *verdict);

const UnwrittenOperation *unwritten_find(const GArray *operations, Span operation);
