// Finding and naming captures on disk. A capture is NAME.ofcap and, if it was rotated,
// NAME.part0002.ofcap and so on; the path of any part stands for the whole.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Whether the file's content is a capture's, of any version. False if it cannot be read.
bool capture_is_capture(const char *path);

// The file's stem without a part's number, as UTF-8, for g_free.
char *capture_name(const char *path);

// `path` if it exists, else that of another part of its capture, else NULL. For g_free.
char *capture_any_part(const char *path);

// One path for each capture in DIR/raw, oldest first, without the replays; empty if there is no
// such folder. The array owns the paths.
GPtrArray *capture_list(const char *dir, GError **error);

// The same for DIR/raw/replaced.
GPtrArray *capture_list_replaced(const char *dir, GError **error);

// A text that is the same for the paths of all parts of one capture, for g_free.
char *capture_identity(const char *path);

// The `count` paths in their order, without those that name a capture again, as a shell's
// wildcard does for one in parts. The array owns its copies.
GPtrArray *capture_distinct(char *const *paths, size_t count);

// The path of each part that is present, in order. The array owns them.
GPtrArray *capture_files(const char *path);
