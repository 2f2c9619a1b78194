// Rows of two cells, the old side's and the new side's, as page/scripts/paired_rows.js draws them.
//
//   row    {"old": CELL, "new": CELL, "marks": [NUMBER], "around": NUMBER, "at": TEXT, "note":
//   TEXT},
//          or {"left_out": COUNT}. Only "old" is always there: without "new" the cells are equal.
//          "around" is the mark of the nearest container that has one.
//   cell   null, or [DEPTH, PIECE...]
//   piece  [TEXT, STYLE], and a mark's number if that mark is about this very text
#pragma once

#include "analyse/compare/trace.h"
#include "core/json/writer.h"

typedef struct {
    Span cells[2]; // as JSON; absent where that side has nothing
    Span marks;    // likewise
    const Mark *around;
    Span at;
    Span note;
    bool is_notable;
    uint64_t left_out; // so many rows, for which this one stands
} PairedRow;

// Zeroed, it has no rows.
typedef struct {
    Arena arena;
    GArray *all;   // of PairedRow
    bool is_brief; // only the first rows and the notable ones are written, and no long text
    // The row at hand.
    PairedRow row;
    JsonWriter cells[2];
    GPtrArray *marks;
} PairedRows;

void paired_rows_clear(PairedRows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PairedRows, paired_rows_clear)

// These build the row at hand. A side that gets no piece has no cell. `mark` may be NULL.
void row_add_piece(PairedRows *rows, int side, unsigned depth, Span text, const char *style,
                   const Mark *mark);
void row_add_mark(PairedRows *rows, const Mark *mark);
void row_end(PairedRows *rows);

void rows_leave_out(PairedRows *rows, uint64_t count);

static inline guint rows_count(const PairedRows *rows) {
    return rows->all ? rows->all->len : 0;
}

// The rows from `first` have only an old cell, and those from `second` only a new one. Puts them
// beside each other.
void rows_put_side_by_side(PairedRows *rows, guint first, guint second);

// Writes "rows". Marks that no row has taken become "marks".
void rows_write(JsonWriter *json, PairedRows *rows);
