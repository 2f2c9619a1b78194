#include "wire/capture/replaced.h"

#include "core/base/error.h"
#include "core/base/folder.h"
#include "core/base/layout.h"
#include "core/base/terminal.h"
#include "wire/capture/catalog.h"
#include "wire/capture/parts.h"

#include <stdio.h>

struct ReplacedCapture {
    GPtrArray *from; // of each part
    GPtrArray *to;   // of those that have moved
};

static char *free_stem(const char *folder, const char *name) {
    for (unsigned number = 1;; number++) {
        g_autofree char *stem = number == 1 ? g_strdup_printf("%s/%s", folder, name)
                                            : g_strdup_printf("%s/%s.%u", folder, name, number);
        g_autofree char *first = capture_part_path(stem, 1);
        g_autofree char *holder = capture_any_part(first);
        if (!holder)
            return g_steal_pointer(&stem);
    }
}

static bool is_finished(const GPtrArray *paths, GError **error) {
    for (guint i = 0; i < paths->len; i++) {
        g_auto(CapturePart) part = {0};
        if (capture_part_inspect(paths->pdata[i], &part, NULL) && part.being_written)
            return fail_with(error, "%s is still being recorded; end that recording first",
                             part.path);
    }
    return true;
}

static bool move_parts(ReplacedCapture *replaced, const char *folder, GError **error) {
    g_autofree char *name = capture_name(replaced->from->pdata[0]);
    g_autofree char *stem = free_stem(folder, name);
    for (guint i = 0; i < replaced->from->len; i++) {
        const char *from = replaced->from->pdata[i];
        g_autofree char *file = g_path_get_basename(from);
        g_autofree char *to = g_strconcat(stem, file + strlen(name), NULL);
        if (rename(from, to) != 0)
            return fail_errno(error, "cannot move %s to %s", from, to);
        g_ptr_array_add(replaced->to, g_steal_pointer(&to));
    }
    return true;
}

ReplacedCapture *replaced_capture_move(const char *dir, const char *path, GError **error) {
    g_autoptr(ReplacedCapture) replaced = g_new(ReplacedCapture, 1);
    *replaced =
        (ReplacedCapture){capture_part_siblings(path), g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_insert(replaced->from, 0, g_strdup(path));
    g_autofree char *folder = layout_replaced(dir);
    if (is_finished(replaced->from, error) && folder_make_raw(dir, folder, error) &&
        move_parts(replaced, folder, error))
        return g_steal_pointer(&replaced);
    replaced_capture_restore(replaced);
    return NULL;
}

const char *replaced_capture_path(const ReplacedCapture *replaced) {
    return replaced->to->pdata[0];
}

void replaced_capture_restore(ReplacedCapture *replaced) {
    for (guint i = 0; i < replaced->to->len; i++) {
        const char *to = replaced->to->pdata[i];
        const char *from = replaced->from->pdata[i];
        if (g_file_test(from, G_FILE_TEST_EXISTS) || rename(to, from) != 0)
            terminal_warn("cannot move %s back to %s", to, from);
    }
}

void replaced_capture_free(ReplacedCapture *replaced) {
    g_ptr_array_unref(replaced->from);
    g_ptr_array_unref(replaced->to);
    g_free(replaced);
}
