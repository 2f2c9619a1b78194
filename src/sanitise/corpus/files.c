#include "sanitise/corpus/files.h"

#include "core/base/error.h"
#include "core/base/folder.h"
#include "core/base/layout.h"
#include "sanitise/corpus/reader.h"

typedef struct {
    char *path;
    int64_t start_us;
} DatedFile;

// Editors and archivers leave hidden files, such as ._login.jsonl.
static GPtrArray *list_by_name(const char *folder) {
    GPtrArray *paths = folder_list(folder, LAYOUT_CORPUS_SUFFIX);
    for (guint i = paths->len; i-- > 0;) {
        g_autofree char *file = g_path_get_basename(paths->pdata[i]);
        if (file[0] == '.')
            g_ptr_array_remove_index(paths, i);
    }
    return paths;
}

// NULL if there is none. A fault is reported when the file is read.
static Transaction *first_line(const char *path) {
    g_autoptr(CorpusReader) reader =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? corpus_reader_open(path, NULL) : NULL;
    return reader ? corpus_reader_next(reader, NULL) : NULL;
}

bool corpus_file_is_named(const char *path, Span name) {
    const char *slash = strrchr(path, '/');
    Span file = span_of_string(slash ? slash + 1 : path);
    return span_starts_with(file, name) &&
           span_equal(span_from(file, name.len), SPAN(LAYOUT_CORPUS_SUFFIX));
}

static bool is_of_one_recording(const char *path) {
    g_autoptr(Transaction) first = first_line(path);
    return first && corpus_file_is_named(path, first->capture);
}

// Without the rule, what stands beside transactions.jsonl was written with -o, and is not the
// corpus. But a recording may itself be named "transactions".
char *corpus_locate(const char *dir, bool wants_split) {
    g_autofree char *folder = layout_sanitized(dir);
    g_autofree char *single = layout_corpus(dir);
    g_autoptr(GPtrArray) paths = list_by_name(folder);
    bool may_be_split =
        !g_file_test(single, G_FILE_TEST_EXISTS) || (paths->len > 1 && is_of_one_recording(single));
    for (guint i = 0; i < paths->len; i++) {
        if (strcmp(paths->pdata[i], single) != 0 &&
            (wants_split || (may_be_split && is_of_one_recording(paths->pdata[i]))))
            return g_steal_pointer(&folder);
    }
    return g_steal_pointer(&single);
}

static int oldest_first(const void *a, const void *b) {
    const DatedFile *first = a;
    const DatedFile *second = b;
    if (first->start_us != second->start_us)
        return first->start_us < second->start_us ? -1 : 1;
    return strcmp(first->path, second->path);
}

GPtrArray *corpus_files(const char *path) {
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        GPtrArray *alone = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(alone, g_strdup(path));
        return alone;
    }
    GPtrArray *paths = list_by_name(path);
    g_autofree DatedFile *files = g_new(DatedFile, paths->len + 1);
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(Transaction) first = first_line(paths->pdata[i]);
        files[i] =
            (DatedFile){paths->pdata[i], first ? transaction_capture_start_us(first) : INT64_MAX};
    }
    qsort(files, paths->len, sizeof *files, oldest_first);
    for (guint i = 0; i < paths->len; i++)
        paths->pdata[i] = files[i].path;
    return paths;
}

bool corpus_can_be_read_again(const char *file, GError **error) {
    return !g_file_test(file, G_FILE_TEST_EXISTS) || g_file_test(file, G_FILE_TEST_IS_REGULAR) ||
           fail_with(
               error,
               "%s is not a regular file, and this command reads it again; save it to one first",
               file);
}
