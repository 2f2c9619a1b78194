#include "core/base/unnamed_file.h"

#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

// For g_free. A file that has no name can be given one only through this.
static char *path_of_descriptor(int fd) {
    return g_strdup_printf("/proc/self/fd/%d", fd);
}

int unnamed_file_open(const char *folder, mode_t mode) {
    int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    g_autofree char *path = path_of_descriptor(fd);
    if (fd < 0 || access(path, F_OK) == 0)
        return fd;
    close(fd);
    return -1;
}

int unnamed_file_open_temporary(void) {
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("ofcap-XXXXXX", &path, NULL);
    if (fd >= 0) {
        unlink(path);
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    }
    return fd;
}

bool unnamed_file_link(int fd, const char *path) {
    g_autofree char *unnamed = path_of_descriptor(fd);
    return linkat(AT_FDCWD, unnamed, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}
