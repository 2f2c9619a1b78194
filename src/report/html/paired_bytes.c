#include "report/html/paired_bytes.h"

enum {
    ROW_BYTES = 8, // so that a row fits half a pane, and a phone
    FIRST_ROWS = 512,
    MOST_UNEQUAL_ROWS = 256, // after those
    LONGEST_TEXT = 1 << 20,
    LEAST_ASCII_PERCENT = 70 // of text in a charset such as Latin-1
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

static void add_waiting_marks(PairedRows *rows, GPtrArray *waiting) {
    while (waiting && waiting->len)
        row_add_mark(rows, g_ptr_array_steal_index(waiting, 0));
}

static void add_hex(PairedRows *rows, unsigned depth, const Span sides[2], const Mark *mark,
                    GPtrArray *waiting) {
    size_t count = (MAX(sides[0].len, sides[1].len) + ROW_BYTES - 1) / ROW_BYTES;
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
        if (differs)
            add_waiting_marks(rows, waiting);
        for (int side = 0; side < 2; side++)
            add_cell(rows, depth, sides, side, row, mark);
        rows->row.around = mark;
        row_end(rows);
    }
    rows_leave_out(rows, left_out);
}

static bool reads_as_text(Span bytes) {
    size_t ascii = 0;
    for (size_t i = 0; i < bytes.len; i++) {
        if (g_ascii_iscntrl(bytes.ptr[i]) && !g_ascii_isspace(bytes.ptr[i]))
            return false;
        ascii += (unsigned char)bytes.ptr[i] < 0x80;
    }
    return ascii * 100 >= bytes.len * LEAST_ASCII_PERCENT;
}

// With its break.
static Span take_line(Span *rest) {
    if (!rest->len)
        return *rest;
    Span line = span_slice(*rest, 0, MIN(span_until(*rest, 0, "\n") + 1, rest->len));
    *rest = span_from(*rest, line.len);
    return line;
}

// The mark goes on what stands between the start and the end that both lines have.
static void add_line(PairedRows *rows, unsigned depth, const Span lines[2], const Mark *mark) {
    size_t shorter = MIN(lines[0].len, lines[1].len);
    size_t head = 0;
    size_t tail = 0;
    while (tail < shorter &&
           lines[0].ptr[lines[0].len - tail - 1] == lines[1].ptr[lines[1].len - tail - 1])
        tail++;
    while (head + tail < shorter && lines[0].ptr[head] == lines[1].ptr[head])
        head++;
    for (int side = 0; side < 2; side++) {
        Span line = lines[side];
        if (!line.len)
            continue;
        Span end = span_from(line, line.len - tail);
        while (end.len && byte_in(end.ptr[end.len - 1], "\r\n"))
            end.len--;
        row_add_piece(rows, side, depth, span_slice(line, 0, head), "text", NULL);
        row_add_piece(rows, side, depth, span_slice(line, head, line.len - tail), "text", mark);
        row_add_piece(rows, side, depth, end, "text", NULL);
    }
    rows->row.around = mark;
    row_end(rows);
}

// They were compared as bytes, so the lines are paired by their number.
static void add_lines(PairedRows *rows, unsigned depth, const Span sides[2], const Mark *mark,
                      GPtrArray *waiting) {
    for (Span rest[] = {sides[0], sides[1]}; rest[0].len || rest[1].len;) {
        const Span lines[] = {take_line(&rest[0]), take_line(&rest[1])};
        if (!span_equal(lines[0], lines[1]))
            add_waiting_marks(rows, waiting);
        add_line(rows, depth, lines, mark);
    }
}

void paired_bytes_add(PairedRows *rows, unsigned depth, const Span sides[2], const Mark *mark) {
    // The marks at hand belong where the bytes first differ.
    g_autoptr(GPtrArray) waiting = g_steal_pointer(&rows->marks);
    bool is_short = MAX(sides[0].len, sides[1].len) <= LONGEST_TEXT;
    if (is_short && reads_as_text(sides[0]) && reads_as_text(sides[1]))
        add_lines(rows, depth, sides, mark, waiting);
    else
        add_hex(rows, depth, sides, mark, waiting);
    add_waiting_marks(rows, waiting);
}
