#include "wire/capture/catalog.h"

#include "core/base/error.h"
#include "core/base/layout.h"
#include "wire/capture/parts.h"

#include <dirent.h>
#include <errno.h>

bool capture_is_capture(const char *path) {
    // Merely opening a named pipe would disturb its writer.
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    g_auto(CapturePart) part = {0};
    return capture_part_inspect(path, &part, NULL) && part.state != HEADER_FOREIGN;
}

char *capture_name(const char *path) {
    g_autofree char *file = g_path_get_basename(path);
    g_autofree char *stem = capture_path_stem(file);
    return g_utf8_make_valid(stem, -1);
}

char *capture_any_part(const char *path) {
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return g_strdup(path);
    g_autoptr(GPtrArray) others = capture_part_siblings(path);
    return others->len ? g_strdup(others->pdata[0]) : NULL;
}

char *capture_identity(const char *path) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    return capture_path_stem(absolute);
}

GPtrArray *capture_distinct(char *const *paths, size_t count) {
    GPtrArray *distinct = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < count; i++) {
        // A path that is not there is kept, so that opening it tells the user.
        if (!g_file_test(paths[i], G_FILE_TEST_EXISTS) ||
            g_hash_table_add(seen, capture_identity(paths[i])))
            g_ptr_array_add(distinct, g_strdup(paths[i]));
    }
    return distinct;
}

GPtrArray *capture_files(const char *path) {
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) parts = capture_parts_find(path, NULL);
    for (guint i = 0; parts && i < parts->len; i++)
        g_ptr_array_add(files, g_strdup(g_array_index(parts, CapturePart, i).path));
    return files;
}

static int by_age(gconstpointer a, gconstpointer b) {
    const CapturePart *first = a;
    const CapturePart *second = b;
    // A part whose header is gone must not stand for the sound ones of its capture.
    bool first_known = capture_part_has_header(first);
    bool second_known = capture_part_has_header(second);
    if (first_known != second_known)
        return first_known ? -1 : 1;
    if (first->header.start_us != second->header.start_us)
        return first->header.start_us < second->header.start_us ? -1 : 1;
    if (first->header.part != second->header.part)
        return first->header.part < second->header.part ? -1 : 1;
    return strcmp(first->path, second->path);
}

static bool inspect_folder(const char *folder, GArray *parts, GError **error) {
    DIR *listing = opendir(folder);
    if (!listing)
        return errno == ENOENT || fail_errno(error, "cannot read %s", folder);
    bool readable = true;
    for (const struct dirent *entry; readable && (entry = readdir(listing));) {
        if (entry->d_name[0] == '.' || !g_str_has_suffix(entry->d_name, LAYOUT_CAPTURE_SUFFIX))
            continue;
        g_autofree char *path = g_build_filename(folder, entry->d_name, NULL);
        CapturePart part;
        readable = capture_part_inspect(path, &part, error);
        // An empty file is a capture whose header is yet to come, or never came.
        if (readable && part.size)
            g_array_append_val(parts, part);
        else
            capture_part_clear(&part);
    }
    closedir(listing);
    return readable;
}

static GPtrArray *list_folder(const char *folder, GError **error) {
    g_autoptr(GArray) parts = capture_parts_new();
    if (!inspect_folder(folder, parts, error))
        return NULL;
    g_array_sort(parts, by_age);
    g_autofree char **paths = g_new(char *, parts->len + 1);
    for (guint i = 0; i < parts->len; i++)
        paths[i] = g_array_index(parts, CapturePart, i).path;
    return capture_distinct(paths, parts->len);
}

GPtrArray *capture_list(const char *dir, GError **error) {
    g_autofree char *folder = layout_raw(dir);
    return list_folder(folder, error);
}

GPtrArray *capture_list_replaced(const char *dir, GError **error) {
    g_autofree char *folder = layout_replaced(dir);
    return g_file_test(folder, G_FILE_TEST_IS_DIR) ? list_folder(folder, error) : g_ptr_array_new();
}
