#include "sanitise/source/corpus_plan.h"

#include "core/base/error.h"
#include "core/base/layout.h"
#include "core/base/terminal.h"
#include "sanitise/corpus/files.h"
#include "sanitise/source/lost_lines.h"
#include "wire/capture/catalog.h"
#include "wire/capture/reader.h"

#include <fcntl.h>
#include <unistd.h>

static const char *keep(CorpusPlan *plan, char *text) {
    g_autofree char *owned = text;
    return arena_copy(&plan->arena, span_of_string(owned)).ptr;
}

static const char *lines_text(CorpusPlan *plan, uint64_t count) {
    return arena_printf(&plan->arena, "%" G_GUINT64_FORMAT " line%s", count, plural(count)).ptr;
}

// It borrows them.
static GHashTable *set_of(const GPtrArray *paths) {
    GHashTable *set = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < paths->len; i++)
        g_hash_table_add(set, paths->pdata[i]);
    return set;
}

// `loss` says which lines would go, and `remedy` how to keep them.
static bool refuse_or_drop(CorpusPlan *plan, const char *loss, const char *remedy, GError **error) {
    if (!plan->extraction->force)
        return fail_with(error, "%s; %s, or drop them with --force", loss, remedy);
    g_ptr_array_add(plan->warnings, g_strdup_printf("%s; --force has dropped them", loss));
    return true;
}

static bool refuse_unreadable(CorpusPlan *plan, const GError *cause, GError **error) {
    if (!plan->extraction->force)
        return fail_with(error, "%s; --force replaces the file all the same", cause->message);
    g_ptr_array_add(plan->warnings,
                    g_strdup_printf("%s; --force has dropped that file", cause->message));
    return true;
}

static bool refuse_same_name(CorpusPlan *plan, const CorpusOrigin *origin, uint64_t lines,
                             const char *capture, GError **error) {
    g_autofree char *loss =
        g_strdup_printf("%s has %s from a recording named '%s' that is not %s", origin->file,
                        lines_text(plan, lines), origin->name, capture);
    return refuse_or_drop(
        plan, loss,
        plan->is_split && lines == origin->lines
            ? "rename your capture's file to keep both, move it to raw/replaced to keep only those"
            : "write elsewhere with -o",
        error);
}

// A name may come from a line of the corpus, so it can be anything.
static const char *path_for(CorpusPlan *plan, const char *name, GError **error) {
    if (!plan->is_split)
        return plan->path;
    if (name[0] && name[0] != '.' && !strchr(name, '/'))
        return keep(plan, layout_split_corpus(plan->extraction->dir, name));
    (void)fail_with(error, "the recording '%s' cannot name a file of a split corpus; rename it",
                    name);
    return NULL;
}

// Fills `by_name` with their paths.
static bool add_captures(CorpusPlan *plan, GHashTable *by_name, GError **error) {
    const GPtrArray *named = plan->extraction->named;
    plan->captures = named->len ? capture_distinct((char *const *)named->pdata, named->len)
                                : capture_list(plan->extraction->dir, error);
    for (guint i = 0; plan->captures && i < plan->captures->len; i++) {
        char *path = plan->captures->pdata[i];
        const char *name = keep(plan, capture_name(path));
        const char *other = g_hash_table_lookup(by_name, name);
        if (other)
            return fail_with(error, "%s and %s would both be '%s' in the corpus; rename one", other,
                             path, name);
        g_hash_table_insert(by_name, (char *)name, path);
        g_autoptr(CaptureReader) reader = capture_reader_open(path, error);
        const char *file = reader ? path_for(plan, name, error) : NULL;
        if (!file)
            return false;
        PlannedRecording recording = {file, path, NULL, capture_reader_start_us(reader)};
        g_array_append_val(plan->recordings, recording);
    }
    return plan->captures != NULL;
}

static bool starts_like_corpus(const char *path) {
    char start[256];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t len = fd < 0 ? -1 : read(fd, start, sizeof start);
    if (fd >= 0)
        close(fd);
    return len > 0 && span_find((Span){start, (size_t)len}, SPAN("\"capture\"")) != SPAN_NOT_FOUND;
}

// Adds the origins of a file that is to be replaced or removed.
static bool read_old_file(CorpusPlan *plan, const char *path, GError **error) {
    if (strcmp(path, "-") == 0 || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    if (capture_is_capture(path))
        return fail_with(error, "%s is a capture, and a capture is never overwritten", path);
    if (plan->extraction->output && !starts_like_corpus(path))
        return true;
    g_autoptr(GError) unreadable = NULL;
    GPtrArray *origins = origins_read(path, &unreadable);
    if (!origins)
        return refuse_unreadable(plan, unreadable, error);
    g_ptr_array_extend_and_steal(plan->origins, origins);
    return true;
}

// transactions.jsonl goes, unless it is the file of a recording with that name.
static bool read_for_split(CorpusPlan *plan, GError **error) {
    const char *single = keep(plan, layout_corpus(plan->extraction->dir));
    if (!read_old_file(plan, single, error))
        return false;
    const CorpusOrigin *only = plan->origins->len == 1 ? plan->origins->pdata[0] : NULL;
    bool is_own = only && corpus_file_is_named(single, span_of_string(only->name));
    if (!is_own && g_file_test(single, G_FILE_TEST_IS_REGULAR))
        g_ptr_array_add(plan->removed, g_strdup(single));
    bool is_written = false;
    for (guint i = 0; i < plan->recordings->len; i++) {
        const char *path = g_array_index(plan->recordings, PlannedRecording, i).path;
        if (strcmp(path, single) == 0)
            is_written = true;
        else if (!read_old_file(plan, path, error))
            return false;
    }
    if (is_own && !is_written)
        g_ptr_array_remove_index(plan->origins, 0);
    return true;
}

static bool read_old_files(CorpusPlan *plan, GError **error) {
    if (plan->is_split)
        return read_for_split(plan, error);
    g_autofree char *present =
        plan->extraction->output ? NULL : corpus_locate(plan->extraction->dir, false);
    if (!present || strcmp(present, plan->path) == 0)
        return read_old_file(plan, plan->path, error);
    g_ptr_array_extend_and_steal(plan->removed, corpus_files(present));
    for (guint i = 0; i < plan->removed->len; i++) {
        if (!read_old_file(plan, plan->removed->pdata[i], error))
            return false;
    }
    return true;
}

// The lines of that name that another file has, or is about to give. They are in `owner`, or in
// the plan.
static const CorpusOrigin *find_other(const CorpusPlan *plan, const CorpusOrigin *origin,
                                      const char *path, GPtrArray **owner, GError **error) {
    if (plan->is_split && strcmp(path, origin->file) != 0 && g_file_test(path, G_FILE_TEST_EXISTS))
        *owner = origins_read(path, error);
    if (*owner && (*owner)->len)
        return (*owner)->pdata[0];
    return g_hash_table_lookup(plan->moved, origin->name);
}

static bool move_lines(CorpusPlan *plan, const CorpusOrigin *origin, GError **error) {
    const char *path = path_for(plan, origin->name, error);
    g_autoptr(GPtrArray) owner = NULL;
    const CorpusOrigin *other = path ? find_other(plan, origin, path, &owner, error) : NULL;
    if (*error)
        return false;
    if (!other) {
        PlannedRecording recording = {path, NULL, origin, origin->start_us};
        g_hash_table_insert(plan->moved, origin->name, (void *)origin);
        g_array_append_val(plan->recordings, recording);
        return true;
    }
    // An extraction that was interrupted has moved them already.
    if (strcmp(other->name, origin->name) == 0 && other->lines >= origin->lines &&
        is_same_start(other->start_us, origin->start_us))
        return true;
    g_autofree char *loss =
        g_strdup_printf("%s has %s from '%s', and %s has others in their place", origin->file,
                        lines_text(plan, origin->lines), origin->name, other->file);
    return refuse_or_drop(plan, loss, "remove that file", error);
}

// A clone has no earlier capture to move, so the new one says that it was recorded with --replace.
static bool is_recorded_again(const CorpusOrigin *origin, const char *capture) {
    return origin->is_replaced || capture_succeeds(capture, origin->start_us);
}

// `capture` is the one of that name that is being extracted, or NULL.
static bool account_for(CorpusPlan *plan, CorpusOrigin *origin, const char *capture,
                        bool is_removed, GError **error) {
    const char *lines = lines_text(plan, origin->lines);
    if (capture && g_strcmp0(capture, origin->path) == 0)
        return true;
    if (capture && is_recorded_again(origin, capture)) {
        g_hash_table_insert(plan->successors, origin, (char *)capture);
        return true;
    }
    if (!capture && is_removed)
        return move_lines(plan, origin, error);
    if (origin->path) {
        g_ptr_array_add(plan->warnings,
                        g_strdup_printf("the new corpus leaves out the %s from '%s'; %s", lines,
                                        origin->name,
                                        capture ? "their capture has the name of the one extracted"
                                                : "name that capture too to keep them"));
        return true;
    }
    if (capture)
        return refuse_same_name(plan, origin, origin->lines, capture, error);
    g_autofree char *loss = g_strdup_printf("%s has %s from the capture '%s', which is not here",
                                            origin->file, lines, origin->name);
    return refuse_or_drop(plan, loss,
                          plan->is_split || plan->extraction->output
                              ? "write elsewhere with -o"
                              : "keep them with 'split = yes' under [corpus] in the rules, write "
                                "elsewhere with -o",
                          error);
}

static int oldest_first(const void *a, const void *b) {
    int64_t first = ((const PlannedRecording *)a)->start_us;
    int64_t second = ((const PlannedRecording *)b)->start_us;
    return (first > second) - (first < second);
}

// A file that lines are moved out of is written last, and is then not removed.
static void order_recordings(CorpusPlan *plan) {
    GArray *recordings = plan->recordings;
    if (recordings->len > plan->captures->len)
        g_array_sort(recordings, oldest_first);
    guint files = plan->is_split ? recordings->len : MIN(recordings->len, 1);
    for (guint i = files, at = 0; plan->removed->len && i-- > 0;) {
        PlannedRecording recording = g_array_index(recordings, PlannedRecording, i);
        if (!g_ptr_array_find_with_equal_func(plan->removed, recording.path, g_str_equal, &at))
            continue;
        g_ptr_array_remove_index(plan->removed, at);
        if (plan->is_split)
            g_array_append_val(g_array_remove_index(recordings, i), recording);
    }
}

bool corpus_plan_make(CorpusPlan *plan, const Extraction *extraction, GError **error) {
    *plan = (CorpusPlan){extraction,
                         .is_split = extraction->rules->split && !extraction->output,
                         .recordings = g_array_new(FALSE, FALSE, sizeof(PlannedRecording)),
                         .removed = g_ptr_array_new_with_free_func(g_free),
                         .origins = origins_empty(),
                         .moved = g_hash_table_new(g_str_hash, g_str_equal),
                         .successors = g_hash_table_new(NULL, NULL),
                         .backups = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                         .warnings = g_ptr_array_new_with_free_func(g_free),
                         .notes = g_ptr_array_new_with_free_func(g_free)};
    plan->path =
        extraction->output
            ?: keep(plan, (plan->is_split ? layout_sanitized : layout_corpus)(extraction->dir));
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    if (!add_captures(plan, by_name, error) || !read_old_files(plan, error))
        return false;
    origins_locate(plan->origins, plan->captures, extraction->dir);
    g_autoptr(GHashTable) removed = set_of(plan->removed);
    for (guint i = 0; (plan->captures->len || plan->removed->len) && i < plan->origins->len; i++) {
        CorpusOrigin *origin = plan->origins->pdata[i];
        if (!account_for(plan, origin, g_hash_table_lookup(by_name, origin->name),
                         g_hash_table_contains(removed, origin->file), error))
            return false;
    }
    bool has_work = plan->recordings->len || (plan->removed->len && plan->origins->len);
    order_recordings(plan);
    return has_work || fail_with(error,
                                 "there are no captures in %s, so nothing was written; "
                                 "'ofcap record' makes one",
                                 keep(plan, layout_raw(extraction->dir)));
}

static bool check_successor(CorpusPlan *plan, const CorpusOrigin *origin, const char *capture,
                            CaptureSummary summary, GError **error) {
    const char *lines = lines_text(plan, origin->lines);
    if (summary.kept) {
        g_ptr_array_add(plan->notes, g_strdup_printf("'%s' was recorded again, and replaces its %s",
                                                     origin->name, lines));
        return true;
    }
    g_autofree char *loss =
        g_strdup_printf("%s has %s from '%s', and the new recording %s gives none", origin->file,
                        lines, origin->name, capture);
    return refuse_or_drop(plan, loss, "record it again with --replace", error);
}

static const char *backup_of(CorpusPlan *plan, const char *file) {
    char *copy = g_hash_table_lookup(plan->backups, file);
    if (copy)
        return copy;
    g_autofree char *folder = layout_replaced(plan->extraction->dir);
    g_autofree char *name = g_path_get_basename(file);
    copy = g_build_filename(folder, name, NULL);
    for (unsigned number = 2; g_file_test(copy, G_FILE_TEST_EXISTS); number++) {
        g_free(copy);
        copy = g_strdup_printf("%s/%s.%u", folder, name, number);
    }
    g_hash_table_insert(plan->backups, (char *)file, copy);
    return copy;
}

static bool check_own_capture(CorpusPlan *plan, const CorpusOrigin *origin, CaptureSummary summary,
                              GError **error) {
    if (summary.is_whole && summary.kept >= origin->lines)
        return true;
    LostLines lost;
    g_autoptr(GError) unreadable = NULL;
    if (!lost_lines_count(origin, &lost, &unreadable))
        return refuse_unreadable(plan, unreadable, error);
    if (lost.foreign && !refuse_same_name(plan, origin, lost.foreign, origin->path, error))
        return false;
    if (!lost.missing)
        return true;
    // What a damaged capture still gives is always written, so these lines are kept elsewhere.
    const char *copy = backup_of(plan, origin->file);
    g_ptr_array_add(
        plan->warnings,
        g_strdup_printf(
            "the new corpus drops or shortens %s from '%s', since %s is cut short or "
            "damaged; to keep them, restore that capture and extract again, or copy %s back to %s",
            lines_text(plan, lost.missing), origin->name, origin->path, copy, origin->file));
    return true;
}

bool corpus_plan_check_captures(CorpusPlan *plan, const Source *source, GError **error) {
    g_autoptr(GHashTable) captures = set_of(plan->captures);
    for (guint i = 0; i < plan->origins->len; i++) {
        const CorpusOrigin *origin = plan->origins->pdata[i];
        const char *successor = g_hash_table_lookup(plan->successors, origin);
        if (successor &&
            !check_successor(plan, origin, successor, source_summary(source, successor), error))
            return false;
        if (!successor && origin->path && g_hash_table_contains(captures, origin->path) &&
            !check_own_capture(plan, origin, source_summary(source, origin->path), error))
            return false;
    }
    return true;
}

void corpus_plan_clear(CorpusPlan *plan) {
    g_clear_pointer(&plan->captures, g_ptr_array_unref);
    g_clear_pointer(&plan->recordings, g_array_unref);
    g_clear_pointer(&plan->removed, g_ptr_array_unref);
    g_clear_pointer(&plan->origins, g_ptr_array_unref);
    g_clear_pointer(&plan->moved, g_hash_table_unref);
    g_clear_pointer(&plan->successors, g_hash_table_unref);
    g_clear_pointer(&plan->backups, g_hash_table_unref);
    g_clear_pointer(&plan->warnings, g_ptr_array_unref);
    g_clear_pointer(&plan->notes, g_ptr_array_unref);
    arena_clear(&plan->arena);
}
