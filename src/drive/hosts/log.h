// What a host's commands print: DIR/raw/hosts/NAME.N.log, a file for each start.
#pragma once

#include <glib.h>

typedef struct HostLog {
    int fd;
    char *path;
} HostLog;

// Makes the next file for this name, and deletes the old ones past the number that is kept.
HostLog *host_log_open(const char *dir, const char *name, GError **error);
void host_log_free(HostLog *log);

// Appends the last lines of a file, each after a newline, indented and escaped. Returns how many.
unsigned append_last_lines(GString *out, int fd);
