#include "core/base/folder_lock.h"

#include "core/base/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static _Thread_local GSList *held;

// Two names may be links to one folder, and a thread must not wait for itself.
static bool is_held(const char *folder) {
    struct stat wanted, other;
    for (const GSList *item = held; item && stat(folder, &wanted) == 0; item = item->next) {
        if (fstat(GPOINTER_TO_INT(item->data), &other) == 0 && other.st_dev == wanted.st_dev &&
            other.st_ino == wanted.st_ino)
            return true;
    }
    return false;
}

FolderLock folder_lock(const char *folder) {
    int fd = is_held(folder) ? -1 : open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    held = g_slist_prepend(held, GINT_TO_POINTER(fd));
    if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return fd;
    terminal_say("Waiting for another program that has locked %s", folder);
    while (flock(fd, LOCK_EX) != 0 && errno == EINTR)
        continue;
    return fd;
}

FolderLock folder_lock_for(const char *path) {
    g_autofree char *target = realpath(path, NULL);
    g_autofree char *folder = g_path_get_dirname(target ?: path);
    return folder_lock(folder);
}

void folder_unlock(FolderLock lock) {
    // Closing would not do, if another thread has forked meanwhile.
    (void)flock(lock, LOCK_UN);
    close(lock);
    held = g_slist_remove(held, GINT_TO_POINTER(lock));
}
