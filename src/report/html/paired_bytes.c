#include "report/html/paired_bytes.h"

enum {
    ROW_BYTES = 8, // so that a row fits half a pane, and a phone
    FIRST_ROWS = 512,
    MOST_UNEQUAL_ROWS = 256 // after those
};

static Span bytes_of_row(Span bytes, size_t row) {
    size_t start = MIN(row * ROW_BYTES, bytes.len);
    return bytes.ptr ? span_slice(bytes, start, MIN(start + ROW_BYTES, bytes.len)) : bytes;
}

static bool is_unequal(const Span sides[2], size_t row) {
    return !span_equal(bytes_of_row(sides[0], row), bytes_of_row(sides[1], row));
}

static void add_cell(PairedRows *rows, unsigned depth, const Span sides[2], int side, size_t row,
                     const Mark *mark) {
    Span own = bytes_of_row(sides[side], row);
    Span other = bytes_of_row(sides[!side], row);
    if (!own.len)
        return;
    row_add_piece(rows, side, depth, arena_printf(&rows->arena, "%06zx ", row * ROW_BYTES), "label",
                  NULL);
    g_autoptr(GString) hex = g_string_new(NULL);
    g_autoptr(GString) letters = g_string_new("  ");
    for (size_t i = 0; i < own.len; i++) {
        bool differs = i >= other.len || own.ptr[i] != other.ptr[i];
        g_string_append_printf(hex, " %02x", (unsigned char)own.ptr[i]);
        g_string_append_c(letters, g_ascii_isprint(own.ptr[i]) ? own.ptr[i] : '.');
        if (!mark || !differs)
            continue;
        Span all = span_of_buffer(hex);
        row_add_piece(rows, side, depth, span_slice(all, 0, all.len - 2), "hex", NULL);
        row_add_piece(rows, side, depth, span_from(all, all.len - 2), "hex", mark);
        g_string_truncate(hex, 0);
    }
    g_string_append_printf(hex, "%*s", (int)(ROW_BYTES - own.len) * 3, "");
    row_add_piece(rows, side, depth, span_of_buffer(hex), "hex", NULL);
    row_add_piece(rows, side, depth, span_of_buffer(letters), "label", NULL);
}

void paired_bytes_add(PairedRows *rows, unsigned depth, const Span sides[2], const Mark *mark) {
    size_t count = (MAX(sides[0].len, sides[1].len) + ROW_BYTES - 1) / ROW_BYTES;
    // The marks at hand belong where the bytes first differ.
    g_autoptr(GPtrArray) waiting = g_steal_pointer(&rows->marks);
    size_t left_out = 0;
    for (size_t row = 0, unequal = 0; row < count; row++) {
        bool differs = is_unequal(sides, row);
        bool is_near = differs || is_unequal(sides, row + 1) || (row && is_unequal(sides, row - 1));
        if (row >= FIRST_ROWS && !(is_near && unequal++ < MOST_UNEQUAL_ROWS)) {
            left_out++;
            continue;
        }
        rows_leave_out(rows, left_out);
        left_out = 0;
        while (differs && waiting && waiting->len)
            row_add_mark(rows, g_ptr_array_steal_index(waiting, 0));
        for (int side = 0; side < 2; side++)
            add_cell(rows, depth, sides, side, row, mark);
        rows->row.around = mark;
        row_end(rows);
    }
    rows_leave_out(rows, left_out);
    while (waiting && waiting->len)
        row_add_mark(rows, g_ptr_array_steal_index(waiting, 0));
}
