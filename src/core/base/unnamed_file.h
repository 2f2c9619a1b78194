// A file that gets its name only once it is whole. Until then it goes with the process, however
// that ends.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// Open for writing; -1 on failure, as on a file system that has no such files.
int unnamed_file_open(const char *folder, mode_t mode);

// One in TMPDIR that never gets a name, open for reading too; -1 on failure.
int unnamed_file_open_temporary(void);

// It never replaces a file. False with errno set.
bool unnamed_file_link(int fd, const char *path);
