#include "base/folder.h"

#include "base/error.h"

#include <sys/stat.h>

bool folder_make(const char *path, int mode, GError **error) {
    mode_t mask = umask(S_IRWXG | S_IRWXO);
    umask(mask & (S_IRWXG | S_IRWXO));
    int status = g_mkdir_with_parents(path, mode);
    umask(mask);
    return status == 0 || fail_errno(error, "cannot create the folder %s", path);
}
