// Reads a source on several threads: while one batch is read, earlier ones are with the visitors.
#pragma once

#include "sanitise/source/source.h"

typedef struct {
    Transaction *transaction; // freed after the last visitor
    uint64_t index;
    void *note;      // for one visitor to leave to the next, in the transaction's arena
    unsigned thread; // as in a Batch
    Span line;       // as from source_next_with_line, if the visit wants lines
} SourceItem;

// Each sees the items in order. Two run at once, so they must share nothing that either changes.
// Returning false stops the visit.
typedef bool (*SourceVisitor)(SourceItem *item, void *context);

// Set `source`, and perhaps a filter, and leave the rest zeroed.
typedef struct {
    Source *source;
    bool (*chooses)(const void *filter, const Transaction *transaction, uint64_t index);
    const void *filter;
    bool wants_lines; // may change between two visits
    bool has_read;
    uint64_t read; // by the first visit
    uint64_t chosen;
} SourceVisit;

// `second` may be NULL. A later visit rewinds the source, and stops where the first did, even if
// the source has grown. Progress is shown under the literal `doing`. False if reading failed.
bool source_visit(SourceVisit *visit, const char *doing, SourceVisitor first, SourceVisitor second,
                  void *context, GError **error);

// In the order in which they get each item. Any but `first` may be NULL.
typedef struct {
    SourceVisitor as_read; // as a part of the reading, so it should be quick
    SourceVisitor prepare; // sees many items at once, in no order
    SourceVisitor first;
    SourceVisitor second;
} SourceVisitors;

// The same with more visitors. Only `first` and `second` can stop the visit.
bool source_visit_with(SourceVisit *visit, const char *doing, SourceVisitors visitors,
                       void *context, GError **error);
