#include "report/terminal/table.h"

#include "core/base/terminal.h"

enum {
    GUTTER = 2,
    WIDEST_COLUMN = 56 // a longer cell pushes its own row out, and no other
};

typedef struct {
    Span text;
    size_t width;
    TextStyle style;
} Cell;

static size_t width_of(const char *text) {
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar point = g_utf8_get_char(text);
        width += point < 0x80                   ? 1
                 : g_unichar_iszerowidth(point) ? 0
                 : g_unichar_iswide(point)      ? 2
                                                : 1;
    }
    return width;
}

void table_add(Table *table, TextStyle style, Span text) {
    if (!table->cells)
        table->cells = g_array_new(FALSE, FALSE, sizeof(Cell));
    g_autoptr(GString) escaped = g_string_new(NULL);
    terminal_escape(escaped, text);
    Cell cell = {arena_copy(&table->arena, span_of_buffer(escaped)), width_of(escaped->str), style};
    Column *column = &table->columns[table->cells->len % table->column_count];
    if (cell.width <= WIDEST_COLUMN)
        column->width = MAX(column->width, cell.width);
    g_array_append_val(table->cells, cell);
}

void table_printf(Table *table, TextStyle style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    table_add(table, style, span_of_string(text));
}

size_t table_row_count(const Table *table) {
    return table->cells ? table->cells->len / table->column_count : 0;
}

static void append_row(const Table *table, const Cell *cells, GString *out) {
    size_t owed = 0; // spaces, which are written only if text follows them
    for (size_t i = 0; i < table->column_count; i++) {
        Column column = table->columns[i];
        if (column.hidden)
            continue;
        size_t padding = column.width - MIN(column.width, cells[i].width);
        owed += column.right ? padding : 0;
        for (; owed && cells[i].text.len; owed--)
            g_string_append_c(out, ' ');
        if (table->colour)
            style_append(out, true, cells[i].style, cells[i].text);
        else
            span_append(out, cells[i].text);
        owed += GUTTER + (column.right ? 0 : padding);
    }
    g_string_append_c(out, '\n');
}

void table_flush(Table *table, GString *out, const char *indent) {
    for (size_t row = 0; row < table_row_count(table); row++)
        append_row(table, &g_array_index(table->cells, Cell, row * table->column_count),
                   g_string_append(out, indent));
    table_clear(table);
}

void table_clear(Table *table) {
    g_clear_pointer(&table->cells, g_array_unref);
    arena_clear(&table->arena);
}
