#include "formats/curl/insertions.h"

#include "formats/curl/shell.h"

bool insertions_touch(const GArray *insertions, const Span *field) {
    for (guint i = 0; i < insertions->len; i++) {
        if (g_array_index(insertions, Insertion, i).field == field)
            return true;
    }
    return false;
}

static void append_pipeline(GString *out, const Insertion *insertion) {
    g_string_append_printf(out, "printf %%s \"$%s\"", insertion->variable.ptr);
    span_append(out, insertion->filters);
}

void insertions_append_word(const GArray *insertions, GString *out, const Span *field) {
    size_t at = 0;
    for (guint i = 0; i < insertions->len; i++) {
        const Insertion *insertion = &g_array_index(insertions, Insertion, i);
        if (insertion->field != field)
            continue;
        shell_append_quoted(out, span_slice(*field, at, insertion->offset));
        if (insertion->filters.len) {
            append_pipeline(g_string_append(out, "\"$("), insertion);
            g_string_append(out, ")\"");
        } else {
            g_string_append_printf(out, "\"$%s\"", insertion->variable.ptr);
        }
        at = insertion->offset + insertion->length;
    }
    shell_append_quoted(out, span_from(*field, at));
}

void insertions_append_part(const GArray *insertions, GString *out, const Span *field, Span part) {
    for (guint i = 0; i < insertions->len; i++) {
        const Insertion *insertion = &g_array_index(insertions, Insertion, i);
        if (insertion->field != field || !span_holds(part, insertion_bytes(insertion)))
            continue;
        shell_append_printing(out, "  ", span_between(part.ptr, insertion_bytes(insertion).ptr));
        append_pipeline(g_string_append(out, "  "), insertion);
        g_string_append_c(out, '\n');
        part = span_between(span_end(insertion_bytes(insertion)), span_end(part));
    }
    shell_append_printing(out, "  ", part);
}
