// One aligned line for each transaction, as `ls` and `tail` print them.
#pragma once

#include "core/message/transaction.h"
#include "report/terminal/table.h"

typedef struct {
    Table table;
    Span *capture; // of the first line
} Listing;

// For standard output. Only a terminal gets headings, so that a pipe counts true.
void listing_init(Listing *listing);

// Lines are held back, to find the columns' widths; now and then it appends a batch to `out`.
void listing_add(Listing *listing, GString *out, const Transaction *transaction, uint64_t index);

// Leaves room in the columns for lines that cannot be waited for.
void listing_leave_room(Listing *listing, size_t index_digits);

// Appends the lines that are held back.
void listing_flush(Listing *listing, GString *out);

void listing_clear(Listing *listing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listing, listing_clear)
