// Two documents as rows, side by side, with the marks that the comparison left on them.
#pragma once

#include "report/html/paired_rows.h"

typedef struct {
    const Node *roots[2];      // sanitised; NULL where a side has none
    const TracedPart *traced;  // NULL if they were not compared
    const Headers *headers[2]; // that a head was parsed from
    const Mark *around;        // of what they stand in; or NULL
    GHashTable *shown;         // takes the marks whose nodes are there, sanitised
    GHashTable *hidden;        // takes those whose values turn out to be secrets
} PairedDocument;

void paired_document_add(PairedRows *rows, const PairedDocument *document);
