#include "model/rules/accepted.h"

#include "core/base/error.h"
#include "core/base/folder_lock.h"
#include "core/base/layout.h"
#include "core/base/terminal.h"
#include "core/base/text_file.h"
#include "model/rules/reader.h"

static const char *const HEADING[] = {
    "; Differences that 'ofcap check' lets pass, each only with this new value. Commit this file.",
    "; 'ofcap check --accept' adds to it. Say why after 'reason ='; delete an entry to undo it."};

static const char *const KINDS[] = {"value", "type",    "added", "removed",      "order", "format",
                                    "id",    "missing", "cut",   UNWRITTEN_KIND, NULL};
static const char *const KEYS[] = {"kind", "at", "old", "new", "times", "reason", NULL};

// NULL for `times`.
static Span *field_of(AcceptedEntry *entry, size_t key) {
    return (Span *[]){&entry->kind,      &entry->at, &entry->values[0],
                      &entry->values[1], NULL,       &entry->reason}[key];
}

static AcceptedEntry *last_entry(const AcceptedFile *file) {
    return file->entries->len ? accepted_entry(file, file->entries->len - 1) : NULL;
}

// The operations that stand above the last one take what it has been given.
static void share_with_those_above(const AcceptedFile *file) {
    for (guint i = file->entries->len - 1; i-- > 0 && !accepted_entry(file, i)->kind.len;) {
        AcceptedEntry own = *accepted_entry(file, i);
        *accepted_entry(file, i) = *last_entry(file);
        accepted_entry(file, i)->operation = own.operation;
        accepted_entry(file, i)->line = own.line;
    }
}

static bool on_section(RulesReader *reader, Span name, void *file) {
    const AcceptedEntry *last = last_entry(file);
    if (last && (last->last_line || !name.ptr)) {
        if (!last->kind.len)
            return reader_refuse_line(reader, last->line, "this entry has no 'kind ='");
        share_with_those_above(file);
    }
    AcceptedEntry entry = {reader_keep(reader, name), .times = 1, .line = reader_line(reader)};
    if (name.ptr)
        g_array_append_val(((AcceptedFile *)file)->entries, entry);
    return true;
}

static bool read_kind(RulesReader *reader, Span value, Span *kind) {
    *kind = reader_keep(reader, unquoted(value));
    return g_strv_contains(KINDS, kind->ptr) ||
           reader_refuse(reader, "there is no kind '%s'; did you mean '%s'?", kind->ptr,
                         nearest_word(kind->ptr, KINDS));
}

static bool read_text(RulesReader *reader, AcceptedFile *file, Span *field) {
    Span text = span_of_string(reader_take_command(reader));
    *field = field->len ? arena_printf(&file->arena, "%s %.*s", field->ptr, (int)text.len, text.ptr)
                        : text;
    return text.ptr != NULL;
}

static bool on_pair(RulesReader *reader, const char *name, Span value, void *file) {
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
    if (field && field->ptr && field != &entry->reason)
        return reader_refuse(reader, "this entry has '%s' already; each entry needs its own [line]",
                             name);
    entry->first_shared_line = entry->first_shared_line ?: reader_line(reader);
    bool is_read = !field ? span_to_uint64(unquoted(value), &entry->times) ||
                                reader_refuse(reader, "'times' takes a whole number")
                   : field == &entry->kind ? read_kind(reader, value, field)
                                           : read_text(reader, file, field);
    entry->last_line = reader_line(reader);
    return is_read;
}

static AcceptedFile *read_path(const char *path, GError **error) {
    g_autoptr(AcceptedFile) file = g_new(AcceptedFile, 1);
    *file = (AcceptedFile){.path = g_strdup(path),
                           .entries = g_array_new(FALSE, FALSE, sizeof(AcceptedEntry))};
    bool is_read =
        text_file_read(&file->arena, path, &file->text, error) &&
        (!file->text.ptr || reader_run(path, file->text, &file->arena,
                                       &(RulesHandlers){on_section, on_pair, file}, error));
    return is_read ? g_steal_pointer(&file) : NULL;
}

AcceptedFile *accepted_read(const char *dir, GError **error) {
    g_autofree char *path = layout_accepted(dir);
    return read_path(path, error);
}

void accepted_free(AcceptedFile *file) {
    g_array_unref(file->entries);
    g_free(file->path);
    arena_clear(&file->arena);
    g_free(file);
}

// The reader trims a value, takes a no-break space for a space, and a last backslash for a line
// that goes on. Two braces begin a hole.
Span accepted_escape(Arena *arena, Span text) {
    if (!text.ptr)
        return text;
    g_autoptr(GString) out = g_string_new(NULL);
    terminal_escape(out, text);
    g_string_replace(out, "\xc2\xa0", "\\u00a0", 0);
    g_string_replace(out, "{{", "{\\x7b", 0);
    if (span_ends_with(span_of_buffer(out), SPAN(" ")))
        g_string_append(g_string_truncate(out, out->len - 1), "\\x20");
    if (out->str[0] == ' ')
        g_string_prepend(g_string_erase(out, 0, 1), "\\x20");
    if (span_ends_with(span_of_buffer(out), SPAN("\\")))
        g_string_append(out, "x5c");
    return arena_copy(arena, span_of_buffer(out));
}

bool accepted_are_alike(const AcceptedEntry *a, const AcceptedEntry *b) {
    return span_equal(a->at, b->at) && span_equal(a->kind, b->kind) && a->times == b->times &&
           span_equal(a->values[0], b->values[0]) && span_equal(a->values[1], b->values[1]);
}

// Shared lines go with the last of their entries, and so does a blank line before those.
static bool drops_line(const AcceptedFile *file, unsigned line, bool is_blank) {
    unsigned shared = 0;
    for (guint i = 0; i < file->entries->len; i++) {
        const AcceptedEntry *entry = accepted_entry(file, i);
        if (entry->line == line)
            return entry->is_dropped;
        if ((entry->first_shared_line <= line && line <= entry->last_line) ||
            (is_blank && entry->line == line + 1))
            shared = entry->first_shared_line;
    }
    for (guint i = 0; shared && i < file->entries->len; i++) {
        if (accepted_entry(file, i)->first_shared_line == shared &&
            !accepted_entry(file, i)->is_dropped)
            return false;
    }
    return shared != 0;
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

static void append_shared_lines(GString *out, AcceptedEntry entry, const char *newline) {
    entry.reason = entry.reason.ptr ? entry.reason : SPAN("");
    for (size_t key = 0; KEYS[key]; key++) {
        const Span *value = field_of(&entry, key);
        if (!value && entry.times > 1)
            g_string_append_printf(out, "%s = %" G_GUINT64_FORMAT "%s", KEYS[key], entry.times,
                                   newline);
        if (!value || !value->ptr)
            continue;
        g_string_append_printf(out, "%s =%s", KEYS[key], value->len ? " " : "");
        span_append(out, *value);
        g_string_append(out, newline);
    }
}

void accepted_append_entry(GString *out, const AcceptedEntry *entry) {
    g_string_append_printf(out, "[%s]\n", entry->operation.ptr);
    append_shared_lines(out, *entry, "\n");
}

static void append_new_entries(GString *out, const AcceptedFile *file, const char *newline) {
    g_autofree bool *is_written = g_new0(bool, file->entries->len);
    for (guint i = 0; i < file->entries->len; i++) {
        const AcceptedEntry *first = accepted_entry(file, i);
        if (first->line || first->is_dropped || is_written[i])
            continue;
        g_string_append(out, newline);
        for (guint k = i; k < file->entries->len; k++) {
            const AcceptedEntry *entry = accepted_entry(file, k);
            if (entry->is_dropped || !accepted_are_alike(first, entry) ||
                !span_equal(first->reason, entry->reason))
                continue;
            g_string_append_printf(out, "[%s]%s", entry->operation.ptr, newline);
            is_written[k] = true;
        }
        append_shared_lines(out, *first, newline);
    }
}

// Each of the first `count` entries is taken only once, since the file may have two that are the
// same.
static AcceptedEntry *take_same(const AcceptedFile *file, bool *is_taken, guint count,
                                const AcceptedEntry *wanted) {
    for (guint i = 0; i < count; i++) {
        AcceptedEntry *entry = accepted_entry(file, i);
        if (!is_taken[i] && span_equal(entry->operation, wanted->operation) &&
            accepted_are_alike(entry, wanted)) {
            is_taken[i] = true;
            return entry;
        }
    }
    return NULL;
}

// Does to `now` what was done to `changed`. An entry that has been given a reason meanwhile stays.
static void repeat_changes(AcceptedFile *now, const AcceptedFile *changed) {
    guint count = now->entries->len;
    g_autofree bool *is_taken = g_new0(bool, count);
    for (guint i = 0; i < changed->entries->len; i++) {
        const AcceptedEntry *entry = accepted_entry(changed, i);
        AcceptedEntry *same = take_same(now, is_taken, count, entry);
        if (same && entry->line)
            same->is_dropped = entry->is_dropped && span_equal(same->reason, entry->reason);
        else if (!same && !entry->line)
            g_array_append_val(now->entries, *entry);
    }
}

bool accepted_save(const AcceptedFile *changed, GError **error) {
    g_auto(FolderLock) lock = folder_lock_for(changed->path);
    g_autoptr(AcceptedFile) file = read_path(changed->path, error);
    g_autoptr(GString) text = file ? text_file_decode(file->path, file->text, error) : NULL;
    if (!text)
        return false;
    repeat_changes(file, changed);
    g_autoptr(GString) out = g_string_new(NULL);
    append_kept_lines(out, file, span_of_buffer(text));
    const char *newline = strstr(out->str, "\r\n") ? "\r\n" : "\n";
    if (out->len && !byte_in(out->str[out->len - 1], "\r\n"))
        g_string_append(out, newline);
    for (size_t i = 0; !text->len && i < G_N_ELEMENTS(HEADING); i++)
        g_string_append_printf(out, "%s%s", HEADING[i], newline);
    append_new_entries(out, file, newline);
    return text_file_write(file->path, file->text, span_of_buffer(out), error);
}
