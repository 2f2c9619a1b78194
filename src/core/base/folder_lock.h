// Whoever writes a file from what it held before locks its folder, and reads it only then. So two
// runs of ofcap take turns, and neither undoes the other's work. Readers need no lock, since a file
// is replaced whole.
#pragma once

#include <glib.h>

// A descriptor, so the lock ends with the process and leaves no file behind.
typedef int FolderLock G_GNUC_UNUSED;

// Waits for its turn, and says so. There is no lock where the folder is absent, or its file system
// has none.
FolderLock folder_lock(const char *folder);

// Of the folder that `path` is in, or that it is a symbolic link into.
FolderLock folder_lock_for(const char *path);

void folder_unlock(FolderLock lock);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(FolderLock, folder_unlock, -1)
