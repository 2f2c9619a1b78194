// Writes the report page: the files of page/ with the data between them, as JSON text that
// page/scripts/data.js reads. It streams, and keeps no transaction.
#pragma once

#include "report/html/page_side.h"

typedef struct HtmlPage HtmlPage;

// One row of the page. All of it must be sanitised.
typedef struct {
    const RoutedTransaction *routed; // in a replay, the old side's
    Span endpoint;                   // absent without a request
    const PageSide *side;            // of `routed`, if it was made ahead; else NULL
    unsigned thread;                 // of a pipeline, that adds the row; else 0
    Span outcome;                    // JSON, in a replay; else absent
    Transaction *rewrite;            // the new side's, if there is one
} PageEntry;

// `path` is replaced by page_finish, and not before. "-" is standard output. `shapes` outlives the
// page.
HtmlPage *page_open(const char *path, Shapes *shapes, GError **error);

// Give it every transaction, of both sides, and finish the shapes. Then add the rows.
void page_preview(HtmlPage *page, const RoutedTransaction *routed);

// Most of a row's work, which a pipeline's threads may do at once, while earlier rows are added. It
// is in the transaction's arena. `line` is as for side_maker_make.
const PageSide *page_make_side(HtmlPage *page, const RoutedTransaction *routed, Span line,
                               unsigned thread);

bool page_add(HtmlPage *page, const PageEntry *entry, GError **error);

// `verdict` is JSON, in a replay; else absent. Warns of bodies left out.
bool page_finish(HtmlPage *page, const char *title, Span verdict, GError **error);

void page_free(HtmlPage *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtmlPage, page_free)
