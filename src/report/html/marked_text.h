// Finds the words that marks are about in the sanitised text, and cuts that into pieces.
#pragma once

#include "report/html/paired_nodes.h"
#include "report/html/paired_rows.h"

typedef struct {
    Span text; // a scalar of one side, as it is shown
    const char *style;
} ShownText;

// Adds the text to that side's cell, with the marks of both nodes. A mark whose word has gone with
// a secret is added to `hidden`, a set.
void row_add_marked_text(PairedRows *rows, int side, unsigned depth, ShownText shown,
                         const NodePair *pair, GHashTable *hidden);

// The most notable mark that is on all of either node, or else on its name; or NULL.
const Mark *node_pair_mark(const NodePair *pair, bool on_name);
