// It polls, which also works on the mounts that inotify hears nothing of.
#include "drive/check/watch.h"

#include "core/base/error.h"
#include "core/base/folder.h"
#include "core/base/layout.h"
#include "core/base/terminal.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SHORTEST_PAUSE_US = 200 * 1000,
    PAUSE_PER_SCAN = 10, // so that a large tree takes a tenth of a core
    // A file that changes during this many checks in a row, and never between, is written by them.
    CHECKS_THAT_WRITE = 3
};

struct Watch {
    char *repository; // an empty one, where the folder is in none
    GPtrArray *outputs;
    GHashTable *files;     // the size and times of each, as text, by its path
    GHashTable *rewritten; // by path: during how many checks in a row it changed
};

// `output` may be NULL. Returns false with `error` unset if git itself failed.
static bool run_git(const char *arguments, const char *repository, GString *output,
                    GError **error) {
    g_autofree char *quoted = g_shell_quote(repository ?: "");
    g_autofree char *command = g_strdup_printf("git -c core.quotePath=false %s%s %s",
                                               repository ? "--work-tree=. --git-dir=" : "",
                                               repository ? quoted : "", arguments);
    g_autofree char *printed = NULL;
    g_autofree char *complaint = NULL;
    int status = 0;
    if (!g_spawn_command_line_sync(command, &printed, &complaint, &status, error)) {
        g_prefix_error(error, "--watch needs git, to heed .gitignore: ");
        return false;
    }
    if (output)
        g_string_assign(output, status ? g_strstrip(complaint) : printed);
    return status == 0;
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_output(const Watch *watch, const struct stat *file) {
    struct stat output;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fstat(fd, &output) == 0 && is_same_file(&output, file))
            return true;
    }
    for (guint i = 0; i < watch->outputs->len; i++) {
        if (stat(watch->outputs->pdata[i], &output) == 0 && is_same_file(&output, file))
            return true;
    }
    return false;
}

// git writes an unusual name as a C string.
static char *path_in(Span line) {
    g_autofree char *text = g_strndup(line.ptr, line.len);
    if (text[0] != '"')
        return g_steal_pointer(&text);
    text[line.len - 1] = '\0';
    return g_strcompress(text + 1);
}

static GHashTable *scan(const Watch *watch, GError **error) {
    g_autoptr(GString) listing = g_string_new(NULL);
    g_autoptr(GError) failure = NULL;
    if (!run_git("ls-files --cached --others --exclude-standard", watch->repository, listing,
                 &failure)) {
        (void)fail_with(error, "%s", failure ? failure->message : listing->str);
        return NULL;
    }
    GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (Span rest = span_of_buffer(listing), line; span_split(&rest, '\n', &line) && line.len;) {
        g_autofree char *path = path_in(line);
        struct stat file;
        if (stat(path, &file) == 0 && !is_output(watch, &file))
            g_hash_table_insert(files, g_steal_pointer(&path),
                                g_strdup_printf("%jd %jd.%ld", (intmax_t)file.st_size,
                                                (intmax_t)file.st_ctim.tv_sec,
                                                file.st_ctim.tv_nsec));
    }
    return files;
}

static void add_changed(GHashTable *changed, GHashTable *files, GHashTable *others) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, files);
    for (void *path, *facts; g_hash_table_iter_next(&each, &path, &facts);) {
        if (g_strcmp0(facts, g_hash_table_lookup(others, path)) != 0)
            g_hash_table_add(changed, g_strdup(path));
    }
}

// The paths that are not as they were at the last scan, as a set.
static GHashTable *scan_for_changes(Watch *watch, GError **error) {
    g_autoptr(GHashTable) before = watch->files;
    if (!(watch->files = scan(watch, error)))
        return NULL;
    GHashTable *changed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_changed(changed, before, watch->files);
    add_changed(changed, watch->files, before);
    return changed;
}

Watch *watch_new(const char *dir, const char *const *outputs, GError **error) {
    g_autoptr(Watch) watch = g_new(Watch, 1);
    *watch = (Watch){.outputs = g_ptr_array_new(),
                     .rewritten = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    for (; *outputs; outputs++)
        g_ptr_array_add(watch->outputs, (void *)*outputs);
    g_autofree char *raw = layout_raw(dir);
    if (!folder_make_raw(dir, raw, error))
        return NULL;
    // A folder that its repository ignores would show no file at all.
    if (!run_git("rev-parse --git-dir", NULL, NULL, NULL) ||
        run_git("check-ignore --quiet .", NULL, NULL, NULL)) {
        watch->repository = g_build_filename(raw, "watch.git", NULL);
        run_git("init --quiet --template=", watch->repository, NULL, NULL);
    }
    watch->files = scan(watch, error);
    return watch->files ? g_steal_pointer(&watch) : NULL;
}

void watch_free(Watch *watch) {
    g_free(watch->repository);
    g_ptr_array_unref(watch->outputs);
    g_clear_pointer(&watch->files, g_hash_table_unref);
    g_hash_table_unref(watch->rewritten);
    g_free(watch);
}

// An edit during a check counts, but a server's own log must not start one check after another.
static char *change_during_check(Watch *watch, GHashTable *changed) {
    g_autoptr(GHashTable) before = watch->rewritten;
    watch->rewritten = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *found = NULL;
    GHashTableIter each;
    g_hash_table_iter_init(&each, changed);
    for (void *path; g_hash_table_iter_next(&each, &path, NULL);) {
        guint times = GPOINTER_TO_UINT(g_hash_table_lookup(before, path)) + 1;
        g_hash_table_insert(watch->rewritten, g_strdup(path), GUINT_TO_POINTER(times));
        if (times == CHECKS_THAT_WRITE)
            terminal_warn("every check changes %s; add it to .gitignore", (const char *)path);
        found = times < CHECKS_THAT_WRITE ? path : found;
    }
    return g_strdup(found);
}

static bool pause_is_interrupted(const sigset_t *signals, int64_t pause_us) {
    struct timespec pause = {pause_us / G_USEC_PER_SEC, pause_us % G_USEC_PER_SEC * 1000};
    return sigtimedwait(signals, NULL, &pause) > 0;
}

// An editor or a checkout writes several files, so it waits until a pause has brought no more.
static char *poll_for_change(Watch *watch, const sigset_t *signals, GError **error) {
    g_autofree char *found = NULL;
    for (bool is_first = true;; is_first = false) {
        int64_t start_us = g_get_monotonic_time();
        g_autoptr(GHashTable) changed = scan_for_changes(watch, error);
        if (!changed)
            return NULL;
        if (found && !g_hash_table_size(changed))
            return g_steal_pointer(&found);
        GHashTableIter each;
        g_hash_table_iter_init(&each, changed);
        for (void *path; !is_first && g_hash_table_iter_next(&each, &path, NULL);) {
            g_hash_table_remove(watch->rewritten, path);
            found = found ?: g_strdup(path);
        }
        found = is_first ? change_during_check(watch, changed) : found;
        if (is_first && !found)
            terminal_say("Watching for changes; Ctrl-C ends");
        int64_t scan_us = g_get_monotonic_time() - start_us;
        if (pause_is_interrupted(signals, MAX(SHORTEST_PAUSE_US, PAUSE_PER_SCAN * scan_us)))
            return NULL;
    }
}

char *watch_wait(Watch *watch, GError **error) {
    sigset_t signals;
    sigset_t before;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, &before);
    char *path = poll_for_change(watch, &signals, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return path;
}
