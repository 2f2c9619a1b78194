#include "wire/tee/descriptors.h"

#include <fcntl.h>
#include <glib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    ASSUMED_IN_USE = 32, // without /proc
    KEPT_FOR_CAPTURE = 2
};

void descriptors_fill_standard(void) {
    int fd;
    do
        fd = open("/dev/null", O_RDWR);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        close(fd);
}

void descriptors_raise_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        (void)setrlimit(RLIMIT_NOFILE, &limit);
    }
}

size_t descriptors_in_use(void) {
    g_autoptr(GDir) listing = g_dir_open("/proc/self/fd", 0, NULL);
    if (!listing)
        return ASSUMED_IN_USE;
    size_t count = 0;
    while (g_dir_read_name(listing))
        count++;
    return count - 1; // the listing's own
}

size_t descriptors_connection_limit(size_t in_use) {
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    (void)getrlimit(RLIMIT_NOFILE, &limit);
    return (size_t)(limit.rlim_cur - MIN(limit.rlim_cur, in_use + KEPT_FOR_CAPTURE)) / 2;
}
