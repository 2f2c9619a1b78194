#include "drive/check/kept_runs.h"

#include "core/base/folder.h"
#include "core/base/folder_lock.h"
#include "core/base/layout.h"

#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX ".run"

enum {
    KEY_DIGITS = 16
};

static void add(GChecksum *sum, Span bytes) {
    g_checksum_update(sum, (const guchar *)&bytes.len, sizeof bytes.len);
    if (bytes.len)
        g_checksum_update(sum, (const guchar *)bytes.ptr, (gssize)bytes.len);
}

// By the names, sizes and times of its files.
static void add_files(GChecksum *sum, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return;
    g_autofree char *facts =
        g_strdup_printf("%s %jd %jd.%ld", path, (intmax_t)status.st_size,
                        (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    add(sum, span_of_string(facts));
    g_autoptr(GPtrArray) inner =
        g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? NULL : folder_list(path, "");
    for (guint i = 0; inner && i < inner->len; i++)
        add_files(sum, inner->pdata[i]);
}

// The steps stand for the rules, since those choose and redact them. Rules of comparing apply
// afterwards.
static void add_recording(GChecksum *sum, const Recording *recording) {
    for (size_t i = 0; i < recording->count; i++) {
        g_autoptr(Transaction) step = recording_original(recording, i);
        add(sum, (Span){(const char *)&step->time_us, sizeof step->time_us});
        add(sum, step->request->wire.ptr ? step->request->wire : step->request->body);
        add(sum, step->request->path);
        add(sum, step->request->query);
        for (size_t k = 0; k < step->request->headers.count; k++)
            add(sum, step->request->headers.items[k].value);
        for (size_t k = 0; k < step->message_count; k++)
            add(sum, step->messages[k].body);
        for (size_t k = 0; k < step->redaction_count; k++) {
            const RecordedSecret *secret =
                recording_secret(recording, step->redactions[k].placeholder);
            add(sum, secret && secret->is_chosen ? secret->value : SPAN_ABSENT);
        }
    }
}

KeptRuns kept_runs_open(const CheckSession *session, const Recording *recording,
                        const HostConfig *old, size_t count) {
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *here = g_get_current_dir();
    g_autofree char *settings =
        g_strdup_printf("%zu %u %zu %s", count, old->port, session->rules->max_decompressed, here);
    add(sum, span_of_string(settings));
    // The files are in this build's own layout.
    add_files(sum, "/proc/self/exe");
    for (const HostKey *key = HOST_KEYS; key->name; key++)
        add(sum, span_of_string(host_config_value(old, key)));
    if (old->seed)
        add_files(sum, old->seed);
    add(sum, session->play.aws_key);
    add(sum, span_of_string(session->play.tls.server_name));
    add(sum, span_of_string(session->play.tls.client_cert));
    add_recording(sum, recording);
    g_autofree char *name = g_uri_escape_string(recording->name, NULL, TRUE);
    g_autofree char *all = layout_kept_runs(session->play.dir);
    return (KeptRuns){g_strdup_printf("%s/%s.runs", all, name),
                      g_strndup(g_checksum_get_string(sum), KEY_DIGITS)};
}

void kept_runs_clear(KeptRuns *kept) {
    g_free(kept->folder);
    g_free(kept->key);
}

static char *path_of(const KeptRuns *kept, guint number) {
    return g_strdup_printf("%s/%s-%u" SUFFIX, kept->folder, kept->key, number + 1);
}

void kept_runs_load(const KeptRuns *kept, const Recording *recording, GPtrArray *runs) {
    // They are several files, of which another check may have replaced only some.
    g_auto(FolderLock) lock = folder_lock(kept->folder);
    while (runs->len + 1 < MOST_SAMPLES) {
        g_autofree char *path = path_of(kept, runs->len);
        Run *run = run_load(path, recording->count);
        if (!run)
            return;
        g_ptr_array_add(runs, run);
    }
}

bool kept_runs_save(const KeptRuns *kept, const GPtrArray *runs, guint first, GError **error) {
    if (!folder_make(kept->folder, 0700, error))
        return false;
    g_auto(FolderLock) lock = folder_lock(kept->folder);
    g_autoptr(GPtrArray) earlier = first ? NULL : folder_list(kept->folder, SUFFIX);
    for (guint i = 0; earlier && i < earlier->len; i++)
        unlink(earlier->pdata[i]);
    for (guint i = first; i < runs->len; i++) {
        g_autofree char *path = path_of(kept, i);
        if (!run_save(runs->pdata[i], path, error))
            return false;
    }
    return true;
}
