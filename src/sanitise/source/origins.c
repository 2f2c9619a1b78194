#include "sanitise/source/origins.h"

#include "core/base/layout.h"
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
    g_free(origin->path);
    g_free(origin);
}

static CorpusOrigin *origin_new(Span name, Span line) {
    CorpusOrigin *origin = g_new0(CorpusOrigin, 1);
    g_autoptr(Transaction) first = corpus_parse_line(line, NULL);
    origin->name = g_strndup(name.ptr, name.len);
    origin->start_us = first ? first->time_us - first->t_us : UNKNOWN_START;
    return origin;
}

GPtrArray *origins_read(const char *corpus_path, GError **error) {
    g_autoptr(CorpusReader) reader = corpus_reader_open(corpus_path, error);
    if (!reader)
        return NULL;
    g_autoptr(GPtrArray) origins = g_ptr_array_new_with_free_func(origin_free);
    g_autoptr(GHashTable) by_name = span_table_new(g_free, NULL);
    for (Span name; (name = corpus_reader_next_capture(reader, error)).ptr;) {
        CorpusOrigin *origin = g_hash_table_lookup(by_name, &name);
        if (!origin) {
            origin = origin_new(name, corpus_reader_line(reader));
            g_hash_table_insert(by_name, span_dup(name), origin);
            g_ptr_array_add(origins, origin);
        }
        origin->lines++;
    }
    return *error ? NULL : g_steal_pointer(&origins);
}

static void consider(CorpusOrigin *origin, const char *path) {
    g_autofree char *name = capture_name(path);
    if (origin->path || strcmp(name, origin->name) != 0)
        return;
    g_autoptr(CaptureReader) reader = capture_reader_open(path, NULL);
    if (reader && (origin->start_us == UNKNOWN_START ||
                   ABS(capture_reader_start_us(reader) - origin->start_us) <= ROUNDING_US))
        origin->path = g_strdup(path);
}

void origins_locate(GPtrArray *origins, const GPtrArray *given, const char *dir) {
    g_autofree char *raw = layout_raw(dir);
    g_autofree char *replays = layout_replays(dir);
    const char *folders[] = {raw, replays};
    for (guint i = 0; i < origins->len; i++) {
        CorpusOrigin *origin = origins->pdata[i];
        for (guint j = 0; given && j < given->len; j++)
            consider(origin, given->pdata[j]);
        for (size_t j = 0; j < G_N_ELEMENTS(folders); j++) {
            g_autofree char *path =
                g_strconcat(folders[j], "/", origin->name, LAYOUT_CAPTURE_SUFFIX, NULL);
            consider(origin, path);
        }
    }
}
