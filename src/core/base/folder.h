// Making the folders that ofcap is about to write in.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Makes the folder and its parents, if need be. From the first call on, the umask takes
// nothing from the owner. During that call, no other thread may be creating a file.
bool folder_make(const char *path, int mode, GError **error);

// Makes `folder`, which is DIR/raw or lies in it: private, and ignored by git.
bool folder_make_raw(const char *dir, const char *folder, GError **error);

// The paths in `folder` that end in `suffix`, in order of name; none if it cannot be read.
GPtrArray *folder_list(const char *folder, const char *suffix);
