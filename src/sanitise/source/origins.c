#include "sanitise/source/origins.h"

#include "core/base/layout.h"
#include "sanitise/corpus/files.h"
#include "sanitise/corpus/line.h"
#include "sanitise/corpus/reader.h"
#include "wire/capture/catalog.h"
#include "wire/capture/reader.h"

enum {
    UNKNOWN_START = -1,
    ROUNDING_US = 2000
};

static void origin_free(gpointer data) {
    CorpusOrigin *origin = data;
    g_free(origin->name);
    g_free(origin->file);
    g_free(origin->path);
    g_free(origin);
}

GPtrArray *origins_empty(void) {
    return g_ptr_array_new_with_free_func(origin_free);
}

static CorpusOrigin *origin_new(Span name, const char *file, Span line) {
    CorpusOrigin *origin = g_new0(CorpusOrigin, 1);
    g_autoptr(Transaction) first = corpus_parse_line(line, NULL);
    origin->name = g_strndup(name.ptr, name.len);
    origin->file = g_strdup(file);
    origin->start_us = first ? transaction_capture_start_us(first) : UNKNOWN_START;
    return origin;
}

static bool read_file(GPtrArray *origins, const char *file, GError **error) {
    g_autoptr(CorpusReader) reader = corpus_reader_open(file, error);
    g_autoptr(GHashTable) by_name = span_table_new(g_free, NULL);
    CorpusMark mark = {0};
    for (Span name; reader && (name = corpus_reader_next_capture(reader, error)).ptr;) {
        CorpusOrigin *origin = g_hash_table_lookup(by_name, &name);
        if (!origin) {
            origin = origin_new(name, file, corpus_reader_line(reader));
            origin->first = mark;
            g_hash_table_insert(by_name, span_dup(name), origin);
            g_ptr_array_add(origins, origin);
        }
        origin->lines++;
        mark = corpus_reader_mark(reader);
        origin->end = mark.position;
    }
    return !*error;
}

GPtrArray *origins_read(const char *corpus_path, GError **error) {
    g_autoptr(GPtrArray) files = corpus_files(corpus_path);
    g_autoptr(GPtrArray) origins = origins_empty();
    for (guint i = 0; i < files->len; i++) {
        if (!read_file(origins, files->pdata[i], error))
            return NULL;
    }
    return g_steal_pointer(&origins);
}

bool origin_next_line(const CorpusOrigin *origin, CorpusReader *reader, GError **error) {
    for (Span name; corpus_reader_position(reader) < origin->end &&
                    (name = corpus_reader_next_capture(reader, error)).ptr;) {
        if (span_equal(name, span_of_string(origin->name)))
            return true;
    }
    return false;
}

bool is_same_start(int64_t first_us, int64_t second_us) {
    return first_us == UNKNOWN_START || second_us == UNKNOWN_START ||
           ABS(first_us - second_us) <= ROUNDING_US;
}

static bool began_with(const CorpusOrigin *origin, const char *path) {
    g_autoptr(CaptureReader) reader = capture_reader_open(path, NULL);
    return reader && is_same_start(capture_reader_start_us(reader), origin->start_us);
}

static void consider(CorpusOrigin *origin, const char *path) {
    g_autofree char *name = capture_name(path);
    if (!origin->path && strcmp(name, origin->name) == 0 && began_with(origin, path))
        origin->path = g_strdup(path);
}

static int by_text(const void *a, const void *b, void *unused G_GNUC_UNUSED) {
    return strcmp(a, b);
}

// Of paths that stay the array's, which may be NULL.
static GTree *by_name(const GPtrArray *paths) {
    GTree *tree = g_tree_new_full(by_text, NULL, g_free, NULL);
    for (guint i = 0; paths && i < paths->len; i++)
        g_tree_insert(tree, capture_name(paths->pdata[i]), paths->pdata[i]);
    return tree;
}

// There, a number may follow the name.
static bool is_among_replaced(const CorpusOrigin *origin, GTree *replaced) {
    for (GTreeNode *node = g_tree_lower_bound(replaced, origin->name);
         node && g_str_has_prefix(g_tree_node_key(node), origin->name);
         node = g_tree_node_next(node)) {
        if (began_with(origin, g_tree_node_value(node)))
            return true;
    }
    return false;
}

void origins_locate(GPtrArray *origins, const GPtrArray *given, const char *dir) {
    g_autofree char *raw = layout_raw(dir);
    g_autofree char *replays = layout_replays(dir);
    const char *folders[] = {raw, replays};
    g_autoptr(GPtrArray) replaced = capture_list_replaced(dir, NULL);
    g_autoptr(GTree) replaced_by_name = by_name(replaced);
    g_autoptr(GTree) given_by_name = by_name(given);
    for (guint i = 0; i < origins->len; i++) {
        CorpusOrigin *origin = origins->pdata[i];
        const char *same_name = g_tree_lookup(given_by_name, origin->name);
        if (same_name)
            consider(origin, same_name);
        for (size_t j = 0; j < G_N_ELEMENTS(folders); j++) {
            g_autofree char *path =
                g_strconcat(folders[j], "/", origin->name, LAYOUT_CAPTURE_SUFFIX, NULL);
            consider(origin, path);
        }
        origin->is_replaced = !origin->path && is_among_replaced(origin, replaced_by_name);
    }
}

bool capture_succeeds(const char *capture, int64_t start_us) {
    g_autoptr(CaptureReader) reader = capture_reader_open(capture, NULL);
    return reader && capture_reader_replaces(reader) && capture_reader_start_us(reader) > start_us;
}
