// Rows of text in aligned columns. A column never narrows, so rows that are written in several
// batches stay aligned as far as they can.
#pragma once

#include "core/base/arena.h"
#include "report/terminal/style.h"

enum {
    TABLE_MAX_COLUMNS = 10
};

typedef struct {
    size_t width; // the least; it grows to fit
    bool right;   // aligned
    bool hidden;
} Column;

// Set the first three, and zero the rest.
typedef struct {
    Column columns[TABLE_MAX_COLUMNS];
    size_t column_count;
    bool colour;
    GArray *cells;
    Arena arena;
} Table;

// Adds the next cell, escaped. A row is over when it has one for each column.
void table_add(Table *table, TextStyle style, Span text);
void table_printf(Table *table, TextStyle style, const char *format, ...) G_GNUC_PRINTF(3, 4);

size_t table_row_count(const Table *table);

// Appends the rows, and forgets them.
void table_flush(Table *table, GString *out, const char *indent);

void table_clear(Table *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Table, table_clear)
