#include "core/base/folder.h"

#include "core/base/error.h"

#include <sys/stat.h>

bool folder_make(const char *path, int mode, GError **error) {
    mode_t mask = umask(S_IRWXG | S_IRWXO);
    umask(mask & (S_IRWXG | S_IRWXO));
    int status = g_mkdir_with_parents(path, mode);
    umask(mask);
    return status == 0 || fail_errno(error, "cannot create the folder %s", path);
}

static gint by_name(gconstpointer a, gconstpointer b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *folder_list(const char *folder, const char *suffix) {
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (g_str_has_suffix(name, suffix))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    }
    g_ptr_array_sort(paths, by_name);
    return paths;
}
