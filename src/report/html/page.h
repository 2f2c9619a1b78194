// Writes the report page: the files of page/ with the data between them, as JSON text that
// page/scripts/data.js reads. It streams, and keeps no transaction.
#pragma once

#include "analyse/schema/shapes.h"

typedef struct HtmlPage HtmlPage;

// One row of the page. All of it must be sanitised.
typedef struct {
    uint64_t index;
    Span endpoint;            // absent for the one that the shapes give it
    Transaction *transaction; // in a replay, the old side's
    Span answer_list;         // of that one, as page_values.h needs it; or absent
    Span outcome;             // JSON, in a replay; else absent
    Transaction *rewrite;     // the new side's, if there is one
} PageEntry;

// `path` is replaced by page_finish, and not before. "-" is standard output. `shapes` outlives
// the page.
HtmlPage *page_open(const char *path, Shapes *shapes, GError **error);

// Give it every transaction, of both sides, and finish the shapes. Then add the rows.
void page_preview(HtmlPage *page, const RoutedTransaction *routed);

// A row takes two steps, for two threads; the first may be far ahead of the second. In between, the
// row is in `arena`, and points into the entry's transactions.
typedef struct PageRow PageRow;
PageRow *page_prepare_row(HtmlPage *page, const PageEntry *entry, Arena *arena);
bool page_write_row(HtmlPage *page, const PageRow *row, GError **error);

// `verdict` is JSON, in a replay; else absent. Warns of bodies left out.
bool page_finish(HtmlPage *page, const char *title, Span verdict, GError **error);

void page_free(HtmlPage *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtmlPage, page_free)
