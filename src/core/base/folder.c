#include "core/base/folder.h"

#include "core/base/error.h"
#include "core/base/folder_lock.h"
#include "core/base/layout.h"
#include "core/base/output.h"
#include "core/base/text_file.h"

#include <sys/stat.h>

enum {
    RAW_MODE = 0700,
    GITIGNORE_MODE = 0644 // git passes over one that it cannot read
};

// Once, since it cannot be read without setting it, under whatever other threads create.
static void *give_owner_all(void *unused) {
    umask(umask(S_IRWXG | S_IRWXO) & (S_IRWXG | S_IRWXO));
    return unused;
}

bool folder_make(const char *path, int mode, GError **error) {
    static GOnce once = G_ONCE_INIT;
    g_once(&once, give_owner_all, NULL);
    return g_mkdir_with_parents(path, mode) == 0 ||
           fail_errno(error, "cannot create the folder %s", path);
}

static bool ignores_all(Arena *arena, const char *path, Span *present) {
    return text_file_read(arena, path, present, NULL) && present->ptr &&
           (g_str_has_prefix(present->ptr, "*\n") || strstr(present->ptr, "\n*\n"));
}

static bool hide_from_git(const char *raw, GError **error) {
    g_autofree char *path = g_build_filename(raw, ".gitignore", NULL);
    g_auto(Arena) arena = {0};
    Span present;
    if (ignores_all(&arena, path, &present))
        return true;
    g_auto(FolderLock) lock = folder_lock(raw);
    return ignores_all(&arena, path, &present) ||
           output_write_whole(path, GITIGNORE_MODE,
                              arena_printf(&arena, "*\n%s", present.ptr ?: ""), error);
}

bool folder_make_raw(const char *dir, const char *folder, GError **error) {
    g_autofree char *raw = layout_raw(dir);
    return folder_make(dir, 0777, error) && folder_make(folder, RAW_MODE, error) &&
           hide_from_git(raw, error);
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
