#include "sanitise/source/extract.h"

#include "core/base/error.h"
#include "core/base/folder.h"
#include "core/base/layout.h"
#include "core/base/output.h"
#include "core/base/terminal.h"
#include "sanitise/corpus/writer.h"
#include "sanitise/source/origins.h"
#include "sanitise/source/source.h"
#include "wire/capture/catalog.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    LARGEST_SERIALISED_AHEAD =
        1024 * 1024 // a larger transaction is streamed, so as to be held once
};

typedef struct {
    const Extraction *extraction;
    Output *output;
    uint64_t lines;
    uint64_t irregular;
    bool has_unread_bytes;
    GError *error;
} Writing;

static bool names_are_distinct(const GPtrArray *captures, GError **error) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < captures->len; i++) {
        char *path = captures->pdata[i];
        g_autofree char *name = capture_name(path);
        const char *other = g_hash_table_lookup(seen, name);
        if (other)
            return fail_with(error, "%s and %s would both be '%s' in the corpus; rename one", other,
                             path, name);
        g_hash_table_insert(seen, g_steal_pointer(&name), path);
    }
    return true;
}

static GPtrArray *choose_captures(const Extraction *extraction, GError **error) {
    const GPtrArray *named = extraction->named;
    g_autoptr(GPtrArray) captures = named->len
                                        ? capture_distinct((char *const *)named->pdata, named->len)
                                        : capture_list(extraction->dir, error);
    if (captures && !captures->len) {
        g_autofree char *raw = layout_raw(extraction->dir);
        (void)fail_with(error,
                        "there are no captures in %s, so nothing was written; "
                        "'ofcap record' makes one",
                        raw);
        return NULL;
    }
    return captures && names_are_distinct(captures, error) ? g_steal_pointer(&captures) : NULL;
}

static bool starts_like_corpus(const char *path) {
    char start[256];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t len = fd < 0 ? -1 : read(fd, start, sizeof start);
    if (fd >= 0)
        close(fd);
    return len > 0 && span_find((Span){start, (size_t)len}, SPAN("\"capture\"")) != SPAN_NOT_FOUND;
}

static void warn_of_left_out(const GPtrArray *origins, GPtrArray *captures) {
    for (guint i = 0; i < origins->len; i++) {
        const CorpusOrigin *origin = origins->pdata[i];
        if (!g_ptr_array_find_with_equal_func(captures, origin->path, g_str_equal, NULL))
            terminal_warn("the new corpus leaves out the %" G_GUINT64_FORMAT " line%s from '%s'; "
                          "name that capture too to keep them",
                          origin->lines, plural(origin->lines), origin->name);
    }
}

// The lines of the corpus that is about to be replaced must be ones that can be made again.
static bool may_replace(const Extraction *extraction, const GPtrArray *captures, const char *path,
                        GPtrArray **replaced, GError **error) {
    if (strcmp(path, "-") == 0 || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    if (capture_is_capture(path))
        return fail_with(error, "%s is a capture, and a capture is never overwritten", path);
    if (extraction->force || (extraction->output && !starts_like_corpus(path)))
        return true;
    g_autoptr(GError) unreadable = NULL;
    g_autoptr(GPtrArray) origins = origins_read(path, &unreadable);
    if (!origins)
        return fail_with(error, "%s; --force replaces the file all the same", unreadable->message);
    origins_locate(origins, captures, extraction->dir);
    for (guint i = 0; i < origins->len; i++) {
        const CorpusOrigin *origin = origins->pdata[i];
        if (!origin->path)
            return fail_with(error,
                             "%s has %" G_GUINT64_FORMAT " line%s from the capture '%s', which is "
                             "not here; write elsewhere with -o, or drop them with --force",
                             path, origin->lines, plural(origin->lines), origin->name);
    }
    *replaced = g_steal_pointer(&origins);
    return true;
}

// Apart from writing, so that one thread serialises while another waits on the kernel.
static bool serialise_batch(Batch *batch, void *context G_GNUC_UNUSED) {
    for (; batch->covered < batch->transactions->len; batch->covered++) {
        const Transaction *transaction = batch->transactions->pdata[batch->covered];
        if (transaction->arena.size > LARGEST_SERIALISED_AHEAD)
            break;
        corpus_append_line(batch->text, transaction);
    }
    return true;
}

static bool write_batch(Batch *batch, void *context) {
    Writing *writing = context;
    bool written = output_write(writing->output, span_of_buffer(batch->text), &writing->error);
    for (guint i = 0; written && i < batch->transactions->len; i++) {
        Transaction *transaction = batch->transactions->pdata[i];
        writing->extraction->observe(transaction, ++writing->lines, writing->extraction->context);
        writing->irregular += transaction->anomaly_count > 0;
        writing->has_unread_bytes |= transaction_has_unread_bytes(transaction);
        if (i >= batch->covered)
            written = corpus_write_line(writing->output, transaction, &writing->error);
    }
    return written;
}

static bool write_lines(Source *source, Writing *writing, GError **error) {
    source_show_progress(source, "writing the corpus");
    bool read =
        source_feed(source, (Stage){serialise_batch, NULL}, (Stage){write_batch, writing}, error);
    if (!writing->error)
        return read && output_commit(writing->output, error);
    g_propagate_error(read ? error : NULL, writing->error);
    return false;
}

static void report_totals(const Writing *writing, guint captures, const char *path, bool lost) {
    terminal_say("Wrote %" G_GUINT64_FORMAT " transaction%s from %u capture%s to %s",
                 writing->lines, plural(writing->lines), captures, plural(captures),
                 strcmp(path, "-") == 0 ? "standard output" : path);
    if (writing->irregular)
        terminal_say("%" G_GUINT64_FORMAT " with anomalies; 'ofcap ls --anomalies' lists them",
                     writing->irregular);
    if (!writing->lines && !lost)
        terminal_warn("nothing was recorded; was the client pointed at the --listen address?");
    if (writing->lines && (lost || writing->has_unread_bytes))
        terminal_warn(UNREAD_BYTES_CAUTION ", so read the corpus before you commit it");
}

bool extraction_run(const Extraction *extraction, bool *lost, GError **error) {
    g_autofree char *corpus = layout_corpus(extraction->dir);
    const char *path = extraction->output ? extraction->output : corpus;
    g_autoptr(GPtrArray) captures = choose_captures(extraction, error);
    g_autoptr(GPtrArray) replaced = NULL;
    if (!captures || !may_replace(extraction, captures, path, &replaced, error))
        return false;
    g_autoptr(Source) source =
        source_open_captures((const char *const *)captures->pdata, captures->len, extraction->rules,
                             SOURCE_SANITISED, error);
    if (!source)
        return false;
    g_autofree char *folder = g_path_get_dirname(path);
    if (!extraction->output && !folder_make(folder, 0777, error))
        return false;
    g_autoptr(Output) output = output_open(path, OUTPUT_ORDINARY, error);
    Writing writing = {.extraction = extraction, .output = output};
    if (!output || !write_lines(source, &writing, error))
        return false;
    *lost = source_report(source);
    if (replaced)
        warn_of_left_out(replaced, captures);
    report_totals(&writing, captures->len, path, *lost);
    redactor_report(source_redactor(source));
    return true;
}
