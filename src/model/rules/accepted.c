#include "model/rules/accepted.h"

#include "core/base/error.h"
#include "core/base/layout.h"
#include "core/base/terminal.h"
#include "core/base/text_file.h"
#include "model/rules/reader.h"

static const char *const HEADING[] = {
    "; Differences that 'ofcap check' lets pass, each only with this new value. Commit this file.",
    "; 'ofcap check --accept' adds to it. Say why after 'reason =', and delete an entry to undo "
    "it."};

static const char *const KEYS[] = {"kind", "at", "old", "new", "reason", NULL};

static Span *field_of(AcceptedEntry *entry, size_t key) {
    return (Span *[]){&entry->kind, &entry->at, &entry->values[0], &entry->values[1],
                      &entry->reason}[key];
}

static AcceptedEntry *last_entry(const AcceptedFile *file) {
    return file->entries->len ? accepted_entry(file, file->entries->len - 1) : NULL;
}

static bool on_section(RulesReader *reader, Span name, void *file) {
    const AcceptedEntry *last = last_entry(file);
    if (last && !last->kind.len)
        return reader_refuse_line(reader, last->first_line, "this entry has no 'kind ='");
    AcceptedEntry entry = {reader_keep(reader, name), .first_line = reader_line(reader),
                           .last_line = reader_line(reader)};
    if (name.ptr)
        g_array_append_val(((AcceptedFile *)file)->entries, entry);
    return true;
}

static bool on_pair(RulesReader *reader, const char *name, Span value G_GNUC_UNUSED, void *file) {
    AcceptedEntry *entry = last_entry(file);
    size_t key = 0;
    while (KEYS[key] && g_ascii_strcasecmp(KEYS[key], name) != 0)
        key++;
    if (!entry)
        return reader_refuse(reader, "an entry begins with its operation, such as [GET /items]");
    if (!KEYS[key])
        return reader_refuse(reader, "there is no key '%s'; did you mean '%s'?", name,
                             nearest_word(name, KEYS));
    Span *field = field_of(entry, key);
    if (field->ptr && field != &entry->reason)
        return reader_refuse(reader, "this entry has '%s' already; each entry needs its own [line]",
                             name);
    Span text = span_of_string(reader_take_command(reader));
    *field = field->len ? arena_printf(&((AcceptedFile *)file)->arena, "%s %.*s", field->ptr,
                                       (int)text.len, text.ptr)
                        : text;
    entry->last_line = reader_line(reader);
    return text.ptr != NULL;
}

AcceptedFile *accepted_read(const char *dir, GError **error) {
    g_autoptr(AcceptedFile) file = g_new(AcceptedFile, 1);
    *file = (AcceptedFile){.path = layout_accepted(dir),
                           .entries = g_array_new(FALSE, FALSE, sizeof(AcceptedEntry))};
    if (!g_file_test(file->path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK))
        return g_steal_pointer(&file);
    g_autofree char *text = NULL;
    gsize len = 0;
    if (!g_file_get_contents(file->path, &text, &len, error))
        return NULL;
    file->text = arena_copy(&file->arena, (Span){text, len});
    return reader_run(file->path, file->text, &file->arena,
                      &(RulesHandlers){on_section, on_pair, file}, error)
               ? g_steal_pointer(&file)
               : NULL;
}

void accepted_free(AcceptedFile *file) {
    g_array_unref(file->entries);
    g_free(file->path);
    arena_clear(&file->arena);
    g_free(file);
}

// The reader trims a value, takes a no-break space for a space, and a last backslash for a line
// that goes on.
Span accepted_escape(Arena *arena, Span text) {
    if (!text.ptr)
        return text;
    g_autoptr(GString) out = g_string_new(NULL);
    terminal_escape(out, text);
    g_string_replace(out, "\xc2\xa0", "\\u00a0", 0);
    if (span_ends_with(span_of_buffer(out), SPAN(" ")))
        g_string_append(g_string_truncate(out, out->len - 1), "\\x20");
    if (out->str[0] == ' ')
        g_string_prepend(g_string_erase(out, 0, 1), "\\x20");
    if (span_ends_with(span_of_buffer(out), SPAN("\\")))
        g_string_append(out, "x5c");
    return arena_copy(arena, span_of_buffer(out));
}

static bool drops_line(const AcceptedFile *file, unsigned line, bool is_blank) {
    for (guint i = 0; i < file->entries->len; i++) {
        const AcceptedEntry *entry = accepted_entry(file, i);
        if (entry->is_dropped && entry->first_line <= line + is_blank && line <= entry->last_line)
            return true;
    }
    return false;
}

static void append_kept_lines(GString *out, const AcceptedFile *file, Span rest) {
    for (unsigned number = 1; rest.len; number++) {
        size_t end = span_until(rest, 0, "\r\n");
        end += span_starts_with(span_from(rest, end), SPAN("\r\n")) ? 2 : end < rest.len;
        if (!drops_line(file, number, !span_trim(span_slice(rest, 0, end)).len))
            span_append(out, span_slice(rest, 0, end));
        rest = span_from(rest, end);
    }
}

static void append_entry(GString *out, AcceptedEntry entry, const char *newline) {
    g_string_append_printf(out, "%s[%s]%s", newline, entry.operation.ptr, newline);
    entry.reason = entry.reason.ptr ? entry.reason : SPAN("");
    for (size_t key = 0; KEYS[key]; key++) {
        Span value = *field_of(&entry, key);
        if (!value.ptr)
            continue;
        g_string_append_printf(out, "%s =%s", KEYS[key], value.len ? " " : "");
        span_append(out, value);
        g_string_append(out, newline);
    }
}

bool accepted_save(const AcceptedFile *file, GError **error) {
    g_autoptr(GString) text = text_file_decode(file->path, file->text, error);
    if (!text)
        return false;
    g_autoptr(GString) out = g_string_new(NULL);
    append_kept_lines(out, file, span_of_buffer(text));
    const char *newline = strstr(out->str, "\r\n") ? "\r\n" : "\n";
    if (out->len && !byte_in(out->str[out->len - 1], "\r\n"))
        g_string_append(out, newline);
    for (size_t i = 0; !text->len && i < G_N_ELEMENTS(HEADING); i++)
        g_string_append_printf(out, "%s%s", HEADING[i], newline);
    for (guint i = 0; i < file->entries->len; i++) {
        if (!accepted_entry(file, i)->first_line && !accepted_entry(file, i)->is_dropped)
            append_entry(out, *accepted_entry(file, i), newline);
    }
    return text_file_write(file->path, file->text, span_of_buffer(out), error);
}
