// Waits for a change to a file in the current folder or below that git does not ignore.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Watch Watch;

// `dir` is --dir. `outputs` are the paths that ofcap itself writes; it ends with NULL.
Watch *watch_new(const char *dir, const char *const *outputs, GError **error);
void watch_free(Watch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Watch, watch_free)

// Returns the path of a file that has changed since the last call, for g_free. NULL at SIGINT or
// SIGTERM, or with `error` set.
char *watch_wait(Watch *watch, GError **error);
