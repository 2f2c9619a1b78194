// Commands that run at once protect their captures with locks on the folder, whose offsets stand
// for seconds since the epoch. Each holds a read lock from its own start onwards, so a capture is
// in use if the second of its last write is locked. The kernel drops the lock of one that dies.
#include "drive/player/replays_folder.h"

#include "core/base/error.h"
#include "core/base/folder.h"
#include "core/base/layout.h"
#include "sanitise/source/origins.h"
#include "wire/capture/catalog.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    KEPT_CAPTURES = 20,
    KEPT_SECONDS = 7 * 24 * 60 * 60,
    CLOCK_LAG_SECONDS = 1 // a file's time comes from a coarser clock
};

struct ReplaysFolder {
    int fd;
};

typedef struct {
    const char *path;
    struct timespec written;
} ReplayCapture;

static int latest_first(const void *a, const void *b) {
    struct timespec left = ((const ReplayCapture *)a)->written;
    struct timespec right = ((const ReplayCapture *)b)->written;
    return (left.tv_sec < right.tv_sec) - (left.tv_sec > right.tv_sec)
               ?: (left.tv_nsec < right.tv_nsec) - (left.tv_nsec > right.tv_nsec);
}

static GArray *by_age(const GPtrArray *paths) {
    GArray *captures = g_array_new(FALSE, FALSE, sizeof(ReplayCapture));
    for (guint i = 0; i < paths->len; i++) {
        struct stat status;
        if (lstat(paths->pdata[i], &status) == 0 && S_ISREG(status.st_mode))
            g_array_append_vals(captures, &(ReplayCapture){paths->pdata[i], status.st_mtim}, 1);
    }
    g_array_sort(captures, latest_first);
    return captures;
}

static bool is_in_use(int folder, const ReplayCapture *capture) {
    struct flock lock = {.l_type = F_WRLCK, .l_start = capture->written.tv_sec, .l_len = 1};
    return fcntl(folder, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

// The names of the captures that the corpus has lines from, since audit verifies those lines
// against them. NULL if the corpus cannot be read.
static GHashTable *names_in_corpus(const char *dir) {
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *folder = layout_sanitized(dir);
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) origins =
        g_file_test(folder, G_FILE_TEST_IS_DIR) ? origins_read(folder, &error) : origins_empty();
    if (!origins)
        return NULL;
    for (guint i = 0; i < origins->len; i++)
        g_hash_table_add(names, g_strdup(((const CorpusOrigin *)origins->pdata[i])->name));
    return g_steal_pointer(&names);
}

static void prune(const char *dir, const char *folder, int fd, time_t now) {
    g_autoptr(GPtrArray) paths = folder_list(folder, LAYOUT_CAPTURE_SUFFIX);
    g_autoptr(GArray) captures = by_age(paths);
    g_autoptr(GHashTable) extracted = NULL;
    for (guint i = 0; i < captures->len; i++) {
        const ReplayCapture *capture = &g_array_index(captures, ReplayCapture, i);
        if ((i < KEPT_CAPTURES && capture->written.tv_sec > now - KEPT_SECONDS) ||
            is_in_use(fd, capture))
            continue;
        if (!extracted && !(extracted = names_in_corpus(dir)))
            return;
        g_autofree char *name = capture_name(capture->path);
        if (!g_hash_table_contains(extracted, name))
            unlink(capture->path);
    }
}

ReplaysFolder *replays_folder_open(const char *dir, GError **error) {
    g_autofree char *path = layout_replays(dir);
    if (!folder_make_raw(dir, path, error))
        return NULL;
    ReplaysFolder folder = {open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    if (folder.fd < 0) {
        error_set_errno(error, "cannot read the folder %s", path);
        return NULL;
    }
    time_t now = time(NULL);
    // On a file system without locks, the latest captures are still kept.
    (void)fcntl(folder.fd, F_OFD_SETLK,
                &(struct flock){.l_type = F_RDLCK, .l_start = now - CLOCK_LAG_SECONDS});
    prune(dir, path, folder.fd, now);
    return g_memdup2(&folder, sizeof folder);
}

void replays_folder_close(ReplaysFolder *folder) {
    close(folder->fd);
    g_free(folder);
}
