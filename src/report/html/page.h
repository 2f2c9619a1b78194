// Writes the report page: the files of page/ with the data between them, as JSON text that
// page/scripts/data.js reads. It streams, and keeps nothing that it is given.
#pragma once

#include "analyse/schema/shapes.h"

typedef struct HtmlPage HtmlPage;

// One row of the page. All of it must be sanitised.
typedef struct {
    uint64_t index;
    Span endpoint;                  // as shapes_add gave it
    const Transaction *transaction; // in a replay, the old side's
    Span outcome;                   // JSON, in a replay; else absent
    const Transaction *rewrite;     // the new side's, if there is one
} PageEntry;

// `path` is replaced by page_finish, and not before. "-" is standard output.
HtmlPage *page_open(const char *path, GError **error);

bool page_add(HtmlPage *page, const PageEntry *entry, GError **error);

// `shapes` is finished. `verdict` is JSON, in a replay; else absent. Warns of bodies left out.
bool page_finish(HtmlPage *page, const char *title, const Shapes *shapes, Span verdict,
                 GError **error);

void page_free(HtmlPage *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtmlPage, page_free)
