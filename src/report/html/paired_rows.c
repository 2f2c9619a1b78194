#include "report/html/paired_rows.h"

#include "core/base/shorten.h"

// Of brief rows.
enum {
    FIRST_ROWS = 40,
    CONTEXT_ROWS = 3,
    MOST_NOTABLE_ROWS = 300,
    LONGEST_PIECE = 400
};

void paired_rows_clear(PairedRows *rows) {
    for (int side = 0; side < 2; side++) {
        if (rows->cells[side].out)
            g_string_free(rows->cells[side].out, TRUE);
    }
    g_clear_pointer(&rows->all, g_array_unref);
    g_clear_pointer(&rows->marks, g_ptr_array_unref);
    arena_clear(&rows->arena);
}

// Both ends are kept, since a mark may stand next to either.
static Span without_middle(Arena *arena, Span text) {
    size_t head = span_character_start(text, LONGEST_PIECE / 2);
    size_t tail = span_character_start(text, text.len - LONGEST_PIECE / 2);
    GString *out = g_string_new_len(text.ptr, (gssize)head);
    g_string_append_printf(out, " ... %zu bytes are left out ... ", tail - head);
    span_append(out, span_from(text, tail));
    return arena_adopt(arena, out);
}

void row_add_piece(PairedRows *rows, int side, unsigned depth, Span text, const char *style,
                   const Mark *mark) {
    JsonWriter *json = &rows->cells[side];
    if (!json->depth) {
        *json = (JsonWriter){json->out ? g_string_truncate(json->out, 0) : g_string_new(NULL),
                             .compact = true, .spacing = JSON_NO_SPACE,
                             .escaping = JSON_TO_ONE_LINE, .depth = 1};
        write_open(json, NULL, '[');
        write_count(json, NULL, depth);
    }
    if (!text.len)
        return;
    write_open(json, NULL, '[');
    write_text(json, NULL,
               rows->is_brief && text.len > LONGEST_PIECE ? without_middle(&rows->arena, text)
                                                          : text);
    write_string(json, NULL, style);
    if (mark)
        write_count(json, NULL, mark->number);
    write_close(json, ']');
}

void row_add_mark(PairedRows *rows, const Mark *mark) {
    rows->marks = rows->marks ?: g_ptr_array_new();
    g_ptr_array_add(rows->marks, (void *)mark);
    rows->row.is_notable |= mark->kind >= MARK_MINOR;
}

static int by_number(const void *a, const void *b) {
    uint32_t left = (*(Mark *const *)a)->number;
    uint32_t right = (*(Mark *const *)b)->number;
    return (left > right) - (left < right);
}

// Their numbers between commas; absent if there are none.
static Span take_marks(PairedRows *rows) {
    if (!rows->marks || !rows->marks->len)
        return SPAN_ABSENT;
    GString *out = g_string_new(NULL);
    g_ptr_array_sort(rows->marks, by_number);
    for (guint i = 0; i < rows->marks->len; i++)
        g_string_append_printf(out, "%s%u", i ? "," : "", ((Mark *)rows->marks->pdata[i])->number);
    g_ptr_array_set_size(rows->marks, 0);
    return arena_adopt(&rows->arena, out);
}

static void append_row(PairedRows *rows, PairedRow row) {
    rows->all = rows->all ?: g_array_new(FALSE, FALSE, sizeof(PairedRow));
    g_array_append_val(rows->all, row);
}

void row_end(PairedRows *rows) {
    for (int side = 0; side < 2; side++) {
        JsonWriter *json = &rows->cells[side];
        if (!json->depth)
            continue;
        write_close(json, ']');
        json->depth = 0;
        rows->row.cells[side] = arena_copy(&rows->arena, span_of_buffer(json->out));
    }
    rows->row.marks = take_marks(rows);
    append_row(rows, rows->row);
    rows->row = (PairedRow){0};
}

void rows_leave_out(PairedRows *rows, uint64_t count) {
    if (count)
        append_row(rows, (PairedRow){.left_out = count});
}

static PairedRow *row_at(const PairedRows *rows, guint position) {
    return &g_array_index(rows->all, PairedRow, position);
}

void rows_put_side_by_side(PairedRows *rows, guint first, guint second) {
    guint count = MIN(second - first, rows_count(rows) - second);
    for (guint i = 0; i < count; i++) {
        PairedRow *row = row_at(rows, first + i);
        const PairedRow *other = row_at(rows, second + i);
        row->cells[1] = other->cells[1];
        row->is_notable |= other->is_notable;
        if (other->marks.ptr)
            row->marks = !row->marks.ptr ? other->marks
                                         : arena_printf(&rows->arena, "%s,%s", row->marks.ptr,
                                                        other->marks.ptr);
    }
    if (count)
        g_array_remove_range(rows->all, second, count);
}

static void write_marks(JsonWriter *json, Span marks) {
    write_open(json, "marks", '[');
    if (marks.ptr)
        write_literal(json, NULL, marks);
    write_close(json, ']');
}

static void write_row(JsonWriter *json, const PairedRow *row) {
    write_open(json, NULL, '{');
    if (row->left_out) {
        write_count(json, "left_out", row->left_out);
        write_close(json, '}');
        return;
    }
    write_literal(json, "old", row->cells[0].len ? row->cells[0] : SPAN("null"));
    if (!span_equal(row->cells[0], row->cells[1]))
        write_literal(json, "new", row->cells[1].len ? row->cells[1] : SPAN("null"));
    if (row->marks.ptr)
        write_marks(json, row->marks);
    if (row->around)
        write_count(json, "around", row->around->number);
    if (row->at.len)
        write_text(json, "at", row->at);
    if (row->note.len)
        write_text(json, "note", row->note);
    write_close(json, '}');
}

static bool *choose_rows(PairedRows *rows) {
    guint count = rows_count(rows);
    bool *is_chosen = arena_new(&rows->arena, bool, count);
    for (guint i = 0, notable = 0; i < count; i++) {
        is_chosen[i] |= !rows->is_brief || i < FIRST_ROWS;
        if (!row_at(rows, i)->is_notable || notable++ >= MOST_NOTABLE_ROWS)
            continue;
        for (guint k = i - MIN(i, CONTEXT_ROWS); k < MIN(count, i + CONTEXT_ROWS + 1); k++)
            is_chosen[k] = true;
    }
    return is_chosen;
}

void rows_write(JsonWriter *json, PairedRows *rows) {
    const bool *is_chosen = choose_rows(rows);
    PairedRow gap = {0};
    write_marks(json, take_marks(rows));
    write_open(json, "rows", '[');
    for (guint i = 0; i <= rows_count(rows); i++) {
        if (i < rows_count(rows) && !is_chosen[i]) {
            gap.left_out += row_at(rows, i)->left_out ?: 1;
            continue;
        }
        if (gap.left_out)
            write_row(json, &gap);
        gap.left_out = 0;
        if (i < rows_count(rows))
            write_row(json, row_at(rows, i));
    }
    write_close(json, ']');
}
